#include "rules/namespace.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

/* As in the API server, a level that is not valid means the strictest. */
static enum pod_security_level parse_level(const json_t *label)
{
	enum pod_security_level level = LEVEL_PRIVILEGED;

	while (label && level < LEVEL_RESTRICTED &&
	       !text_equal(json_string_value(label), pod_security_level_name(level)))
		level++;
	return level;
}

static bool is_pin(const char *version)
{
	const char *minor = text_after(version, "v1.");

	return minor && *minor && !minor[strspn(minor, "0123456789")] && (*minor != '0' || !minor[1]);
}

unsigned namespace_cluster_minor(const char *version)
{
	const char *digits = version ? text_after(version + (*version == 'v'), "1.") : NULL;
	const unsigned long minor = strtoul(digits ?: "", NULL, 10);

	return minor < UINT_MAX ? (unsigned)minor : UINT_MAX;
}

int namespace_reduce(const json_t *json, struct namespace **result)
{
	const json_t *metadata = JSON_AT(json, "metadata"),
		     *level = JSON_AT(metadata, "labels", ENFORCE_LABEL);
	const char *name = JSON_TEXT_OR_EMPTY(metadata, "name");
	const char *version = JSON_TEXT_OR_EMPTY(metadata, "labels", ENFORCE_VERSION_LABEL);
	struct namespace *namespace = calloc(1, sizeof(*namespace) + strlen(name) + 1);

	if (!namespace)
		return error_no_memory();
	if (json_is_null(level))
		level = NULL;
	namespace->labelled = level;
	namespace->level = parse_level(level);
	namespace->pinned = is_pin(version);
	namespace->pinned_minor = namespace_cluster_minor(version);
	namespace->terminating = JSON_TEXT(metadata, "deletionTimestamp");
	memcpy(namespace->name, name, strlen(name) + 1);
	*result = namespace;
	return 0;
}

struct pod_security_standard namespace_standard(const struct namespace *namespace, unsigned cluster_minor)
{
	const unsigned latest = cluster_minor ?: POD_SECURITY_NEWEST;

	return (struct pod_security_standard){
		namespace->level,
		namespace->pinned && namespace->pinned_minor < latest ? namespace->pinned_minor : latest};
}
