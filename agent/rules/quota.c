#include "rules/quota.h"

#include "base/text.h"
#include "rules/phrase.h"

static const struct compute {
	const char *quota_key, *resource;
	bool is_request;
} computes[] = {
	{"requests.cpu", "cpu", true},
	{"requests.memory", "memory", true},
	{"limits.cpu", "cpu", false},
	{"limits.memory", "memory", false},
};

static unsigned bit_of(const struct compute *compute)
{
	return 1U << (compute - computes);
}

void quota_add(struct quota_facts *facts, const json_t *resource_quota)
{
	const json_t *hard = JSON_AT(resource_quota, "spec", "hard");

	facts->has_quota |= json_object_size(hard) > 0;
	EACH (compute, computes)
		if (JSON_AT(hard, compute->quota_key) ||
		    (compute->is_request && JSON_AT(hard, compute->resource)))
			facts->demanded |= bit_of(compute);
}

/* The API server fills in `default` from `max`, and `defaultRequest` from `default` or `min`. */
static bool gives_default(const json_t *limit, const struct compute *compute)
{
	const char *resource = compute->resource;

	return JSON_AT(limit, "default", resource) || JSON_AT(limit, "max", resource) ||
	       (compute->is_request &&
		(JSON_AT(limit, "defaultRequest", resource) || JSON_AT(limit, "min", resource)));
}

void quota_add_limit_range(struct quota_facts *facts, const json_t *limit_range)
{
	const json_t *limits = JSON_AT(limit_range, "spec", "limits"), *limit;
	size_t index;

	json_array_foreach (limits, index, limit)
		EACH (compute, computes)
			if (text_equal(JSON_TEXT(limit, "type"), "Container") &&
			    gives_default(limit, compute))
				facts->defaulted |= bit_of(compute);
}

int quota_check(const struct quota_facts *facts, const struct namespace *namespace, struct findings *findings)
{
	const unsigned lacking = facts->demanded & ~facts->defaulted;
	struct phrase resources = {""};
	struct finding finding = {
		.check = "quota-missing",
		.severity = SEVERITY_LOW,
		.kind = "Namespace",
		.namespace = namespace->name,
		.name = namespace->name,
		.message =
			"The namespace has no ResourceQuota, so its tenant can use up the nodes that all share",
		.fix = "Add a ResourceQuota, and a LimitRange with defaults for what it limits",
		.file = namespace->origin.file,
		.line = namespace->origin.line,
	};

	if (!facts->has_quota)
		return findings_add(findings, &finding);
	if (!lacking)
		return 0;
	EACH (compute, computes)
		if (lacking & bit_of(compute))
			phrase_append(&resources, "%s%s", *resources.text ? ", " : "", compute->quota_key);
	finding.message = PHRASE(
		"Its quota limits %s, but no LimitRange gives a default, so a pod that states none is refused",
		resources.text);
	finding.fix =
		"Add a LimitRange of type Container with default and defaultRequest for those resources";
	return findings_add(findings, &finding);
}
