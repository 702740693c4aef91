#include "kube/discovery.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "kube/blocking.h"

#define AGGREGATED(version) "application/json;g=apidiscovery.k8s.io;v=" version ";as=APIGroupDiscoveryList,"

static int add_resource(struct discovery *discovery, struct api_resource resource, const json_t *short_names)
{
	struct arena *arena = &discovery->arena;

	resource.group = arena_copy(arena, resource.group);
	resource.plural = arena_copy(arena, resource.plural);
	resource.singular = arena_copy(arena, resource.singular);
	for (size_t i = 0; i == 0 || i < json_array_size(short_names); i++) {
		resource.short_name =
			arena_copy(arena, json_string_value(json_array_get(short_names, i)) ?: "");

		const bool whole =
			resource.group && resource.plural && resource.singular && resource.short_name;

		TRY(whole ? LIST_PUSH(&discovery->resources, resource) : error_no_memory());
	}
	return 0;
}

int discovery_add_definition(struct discovery *discovery, const json_t *definition)
{
	const json_t *names = JSON_AT(definition, "spec", "names");
	const struct api_resource resource = {
		.group = JSON_TEXT_OR_EMPTY(definition, "spec", "group"),
		.plural = JSON_TEXT_OR_EMPTY(names, "plural"),
		.singular = JSON_TEXT(names, "singular") ?: JSON_TEXT_OR_EMPTY(names, "kind"),
		.namespaced = !text_equal(JSON_TEXT(definition, "spec", "scope"), "Cluster"),
	};

	return add_resource(discovery, resource, JSON_AT(names, "shortNames"));
}

static int add_version(struct discovery *discovery, const char *group, const json_t *version)
{
	const json_t *served;
	size_t index;

	json_array_foreach (JSON_AT(version, "resources"), index, served) {
		const struct api_resource resource = {
			.group = group,
			.plural = JSON_TEXT_OR_EMPTY(served, "resource"),
			.singular = JSON_TEXT_OR_EMPTY(served, "singularResource"),
			.namespaced = !text_equal(JSON_TEXT(served, "scope"), "Cluster"),
		};

		TRY(add_resource(discovery, resource, JSON_AT(served, "shortNames")));
	}
	return 0;
}

int discovery_ask(struct discovery *discovery, struct kube_client *client)
{
	const struct kube_request request = {
		.path = "/apis", .accept = AGGREGATED("v2") AGGREGATED("v2beta1") "application/json"};
	CLEANUP(json_decref) json_t *list = NULL;
	const json_t *group, *version;
	size_t i, j;

	TRY_WITH(kube_send_json(client, &request, &list), "cannot list the cluster's resource types");
	json_array_foreach (JSON_AT(list, "items"), i, group)
		json_array_foreach (JSON_AT(group, "versions"), j, version)
			TRY(add_version(discovery, JSON_TEXT_OR_EMPTY(group, "metadata", "name"), version));
	return 0;
}

/* A real name goes before a short one, and a whole group before the start of one, as for kubectl. */
enum fit { FIT_NONE, FIT_GROUP_START, FIT_SHORT_NAME, FIT_WHOLE };

static bool is_named(const char *name, const char *typed, size_t length)
{
	return name && length && strlen(name) == length && strncasecmp(name, typed, length) == 0;
}

static enum fit fit_of(const struct api_resource *resource, const char *typed)
{
	const size_t length = strcspn(typed, ".");
	const char *group = typed[length] ? typed + length + 1 : NULL;
	enum fit fit = FIT_WHOLE;

	if (!is_named(resource->plural, typed, length) && !is_named(resource->singular, typed, length))
		fit = is_named(resource->short_name, typed, length) ? FIT_SHORT_NAME : FIT_NONE;
	if (fit == FIT_NONE || !group || text_equal(group, resource->group))
		return fit;
	if (group[0] == 'v' && isdigit((unsigned char)group[1]) && strchr(group, '.'))
		return text_equal(strchr(group, '.') + 1, resource->group) ? fit : FIT_NONE;
	return *group && text_after(resource->group, group) ? FIT_GROUP_START : FIT_NONE;
}

static const struct api_resource *better(const struct api_resource *best, const struct api_resource *other,
					 const char *typed)
{
	return fit_of(other, typed) > (best ? fit_of(best, typed) : FIT_NONE) ? other : best;
}

const struct api_resource *discovery_find(const struct discovery *discovery, const char *typed)
{
	const struct api_resource *best = NULL;

	for (const struct api_resource *resource = discovery_stock; resource->plural; resource++)
		best = better(best, resource, typed);
	LIST_EACH (resource, &discovery->resources)
		best = better(best, resource, typed);
	return best;
}

void discovery_done(struct discovery *discovery)
{
	LIST_DONE(&discovery->resources);
	arena_done(&discovery->arena);
}
