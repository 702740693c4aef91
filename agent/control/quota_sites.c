#include "control/quota_sites.h"

#include <string.h>

#include "base/text.h"
#include "model/object.h"

struct quota_site *quota_sites_find(const struct map *sites, const char *namespace)
{
	return MAP_FIND(sites, namespace, struct quota_site, entry);
}

int quota_sites_enter(struct map *sites, const char *namespace, struct quota_site **result)
{
	if ((*result = quota_sites_find(sites, namespace)))
		return 0;

	const size_t size = strlen(namespace) + 1;
	CLEANUP(free) struct quota_site *site = calloc(1, sizeof(*site) + size);

	if (!site)
		return error_no_memory();
	memcpy(site->namespace, namespace, size);
	TRY(map_add(sites, &site->entry, site->namespace));
	*result = TAKE(site);
	return 0;
}

static void native_quota_done(struct native_quota *quota)
{
	free(quota->name);
	amounts_done(&quota->hard);
	amounts_done(&quota->enforced);
	amounts_done(&quota->used);
}

void quota_sites_remove(struct map *sites, struct quota_site *site)
{
	map_remove(sites, &site->entry);
	LIST_EACH (quota, &site->quotas)
		native_quota_done(quota);
	LIST_DONE(&site->quotas);
	amounts_done(&site->allocation);
	free(site);
}

struct native_quota *quota_site_find(const struct quota_site *site, const char *name)
{
	if (site)
		LIST_EACH (quota, &site->quotas)
			if (text_equal(quota->name, name))
				return quota;
	return NULL;
}

bool native_quota_is_scoped(const json_t *object)
{
	return json_array_size(JSON_AT(object, "spec", "scopes")) ||
	       json_array_size(JSON_AT(object, "spec", "scopeSelector", "matchExpressions"));
}

int quota_site_observe(struct quota_site *site, const char *name, const json_t *object)
{
	const json_t *metadata = JSON_AT(object, "metadata"), *labels = JSON_AT(metadata, "labels");
	struct native_quota *quota = quota_site_find(site, name);

	site->changes++;
	if (quota) {
		native_quota_done(quota);
		LIST_REMOVE(&site->quotas, quota);
	}
	if (!object)
		return 0;
	if (!(quota = LIST_ADD(&site->quotas)) || !(quota->name = strdup(name)))
		return error_no_memory();
	TEXT_COPY(quota->uid, JSON_TEXT(metadata, "uid"));
	if (json_array_size(JSON_AT(metadata, "ownerReferences")) == 1)
		TEXT_COPY(quota->owner_uid,
			  JSON_TEXT(json_array_get(JSON_AT(metadata, "ownerReferences"), 0), "uid"));
	quota->settled = !JSON_AT(object, "spec", "hard") ||
			 json_equal(JSON_AT(object, "spec", "hard"), JSON_AT(object, "status", "hard"));
	quota->scoped = native_quota_is_scoped(object);
	quota->labelled = object_is_labelled_ours(object);
	quota->labelled_counts = JSON_AT(labels, QUOTA_COUNTS_LABEL) != NULL;
	quota->has_finalizers = json_array_size(JSON_AT(metadata, "finalizers")) > 0;
	TRY(amounts_saturated(amounts_read(&quota->hard, JSON_AT(object, "spec", "hard"))));
	TRY(amounts_saturated(amounts_read_quota(&quota->enforced, JSON_AT(object, "status", "hard"))));
	return amounts_saturated(amounts_read_quota(&quota->used, JSON_AT(object, "status", "used")));
}

const struct amount *native_quota_lacks(const struct native_quota *quota, const struct amounts *growth)
{
	LIST_EACH (amount, growth) {
		const struct amount *limit = amounts_find(&quota->enforced, amount->resource);

		if (!quota->scoped && limit && amount->value > 0 &&
		    amounts_get(&quota->used, amount->resource) + amount->value > limit->value)
			return amount;
	}
	return NULL;
}
