#include "rules/quota_usage.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/words.h"

#define STORAGE_CLASS_GROUP ".storageclass.storage.k8s.io/"

/* Each container is merged with all the resources before it. No node has nearly so many. */
enum { POD_RESOURCE_LIMIT = 256 };

/* Init containers run first. */
static const struct container_list {
	const char *key, *status_key;
	bool is_init;
} container_lists[] = {
	{"initContainers", "initContainerStatuses", true},
	{"containers", "containerStatuses", false},
};

static int merge_list(struct amounts *amounts, enum amounts_rule rule, const json_t *list)
{
	CLEANUP_DONE(amounts_done) struct amounts read = {0};

	TRY(amounts_saturated(amounts_read(&read, list)));
	return amounts_merge(amounts, rule, &read);
}

static int check_size(size_t resources)
{
	return resources > POD_RESOURCE_LIMIT
		       ? error_set(-ERANGE, "it names more than the limit of %d resources",
				   POD_RESOURCE_LIMIT)
		       : 0;
}

/* For a pod's resources, and the defaults for them. */
static int merge_few(struct amounts *amounts, enum amounts_rule rule, const json_t *list)
{
	TRY(check_size(json_object_size(list)));
	TRY(merge_list(amounts, rule, list));
	return check_size(amounts->count);
}

/* The API server fills in `default` from `max`, and `defaultRequest` from `default` and then `min`. Within a
 * LimitRange the last item wins, and among LimitRanges the first. */
int container_defaults_add(struct container_defaults *defaults, const json_t *limit_range)
{
	static const char *const limit_keys[] = {"default", "max"};
	static const char *const request_keys[] = {"defaultRequest", "default", "max", "min"};
	const json_t *items = JSON_AT(limit_range, "spec", "limits");

	for (size_t index = json_array_size(items); index-- > 0;) {
		const json_t *item = json_array_get(items, index);

		if (!text_equal(JSON_TEXT(item, "type"), "Container"))
			continue;
		EACH (key, limit_keys)
			TRY(merge_few(&defaults->limits, AMOUNTS_KEEP, JSON_AT(item, *key)));
		EACH (key, request_keys)
			TRY(merge_few(&defaults->requests, AMOUNTS_KEEP, JSON_AT(item, *key)));
	}
	return 0;
}

void container_defaults_done(struct container_defaults *defaults)
{
	amounts_done(&defaults->requests);
	amounts_done(&defaults->limits);
}

/* One pod's requests, or its limits. */
struct side {
	const json_t *pod;
	const char *key;
	const struct amounts *defaults;
	/* From each container's name to the resources in its status. */
	const json_t *in_use;
};

/* A pod may have thousands of containers, too many to search its statuses for each. */
static int index_statuses(const json_t *pod, json_t *in_use)
{
	const json_t *status;
	size_t index;

	EACH (list, container_lists)
		json_array_foreach (JSON_AT(pod, "status", list->status_key), index, status)
			if (JSON_AT(status, "resources") &&
			    json_object_set(in_use, JSON_TEXT_OR_EMPTY(status, "name"),
					    JSON_AT(status, "resources")) < 0)
				return error_no_memory();
	return 0;
}

static int read_container(const struct side *side, const json_t *container, struct amounts *needs)
{
	TRY(merge_few(needs, AMOUNTS_KEEP, JSON_AT(container, "resources", side->key)));
	if (side->defaults) {
		/* A request that is left out equals the limit, before any LimitRange is asked. */
		TRY(merge_few(needs, AMOUNTS_KEEP, JSON_AT(container, "resources", "limits")));
		TRY(amounts_merge(needs, AMOUNTS_KEEP, side->defaults));
	}
	/* While it is resized, a container holds the larger of its two sizes. */
	return merge_few(needs, AMOUNTS_MAX,
			 JSON_AT(side->in_use, JSON_TEXT_OR_EMPTY(container, "name"), side->key));
}

/* The most that runs at one time: an init container with the sidecars before it, or all that stay. */
static int read_side(const struct side *side, struct amounts *most)
{
	CLEANUP_DONE(amounts_done) struct amounts staying = {0};
	const json_t *spec = JSON_AT(side->pod, "spec"), *container;
	size_t index;

	EACH (list, container_lists)
		json_array_foreach (json_object_get(spec, list->key), index, container) {
			CLEANUP_DONE(amounts_done) struct amounts needs = {0};

			TRY(check_size(MAX(staying.count, most->count)));
			TRY(read_container(side, container, &needs));
			if (!list->is_init || text_equal(JSON_TEXT(container, "restartPolicy"), "Always")) {
				TRY(amounts_merge(&staying, AMOUNTS_ADD, &needs));
				continue;
			}
			LIST_EACH (need, &needs)
				TRY(amounts_put(most, AMOUNTS_MAX, need->resource,
						need->value + amounts_get(&staying, need->resource)));
		}
	TRY(amounts_merge(most, AMOUNTS_MAX, &staying));
	if (side->defaults)
		TRY(merge_few(most, AMOUNTS_KEEP, JSON_AT(spec, "resources", "limits")));
	return merge_few(most, AMOUNTS_REPLACE, JSON_AT(spec, "resources", side->key));
}

static int add(struct amounts *usage, const char *prefix, const char *name, quantity value)
{
	CLEANUP(free) char *resource = text_format("%s%s", prefix, name);

	return resource ? amounts_put(usage, AMOUNTS_ADD, resource, quantity_min(value, QUANTITY_LIMIT))
			: error_no_memory();
}

static int add_pod(const json_t *pod, const struct container_defaults *defaults, struct amounts *usage)
{
	CLEANUP_DONE(amounts_done) struct amounts requests = {0}, limits = {0}, overhead = {0};
	CLEANUP(json_decref) json_t *in_use = json_object();

	TRY(amounts_put(usage, AMOUNTS_ADD, "count/pods", QUANTITY_ONE));
	if (IS_ONE_OF(JSON_TEXT(pod, "status", "phase"), "Succeeded", "Failed"))
		return 0;
	TRY(index_statuses(pod, in_use));
	TRY(read_side(&(struct side){pod, "requests", defaults ? &defaults->requests : NULL, in_use},
		      &requests));
	TRY(read_side(&(struct side){pod, "limits", defaults ? &defaults->limits : NULL, in_use}, &limits));
	TRY(merge_few(&overhead, AMOUNTS_KEEP, JSON_AT(pod, "spec", "overhead")));
	TRY(amounts_merge(&requests, AMOUNTS_ADD, &overhead));
	LIST_EACH (request, &requests)
		TRY(add(usage, "requests.", request->resource, request->value));
	LIST_EACH (limit, &limits)
		if (limit->value > 0 && IS_ONE_OF(limit->resource, "cpu", "memory", "ephemeral-storage"))
			TRY(add(usage, "limits.", limit->resource,
				limit->value + amounts_get(&overhead, limit->resource)));
	return amounts_put(usage, AMOUNTS_ADD, "pods", QUANTITY_ONE);
}

int quota_usage_of_pod(const json_t *pod, const struct container_defaults *defaults, struct amounts *usage)
{
	static const char *const basics[] = {"requests.cpu", "requests.memory", "limits.cpu",
					     "limits.memory"};
	CLEANUP_DONE(amounts_done) struct amounts own = {0};
	const int result = add_pod(pod, defaults, &own);

	TRY(amounts_merge(usage, AMOUNTS_ADD, &own));
	if (result != -ERANGE)
		return result;
	/* Padding a pod must not hide it. */
	EACH (resource, basics)
		TRY(amounts_put(usage, AMOUNTS_ADD, *resource, QUANTITY_LIMIT));
	TRY(amounts_put(usage, AMOUNTS_ADD, "pods", QUANTITY_ONE));
	return result;
}

/* The API server checks no other entry of a claim's lists, so those may hold anything. */
static int read_storage(const json_t *list, quantity *size)
{
	const json_t *storage = JSON_AT(list, "storage");

	return storage ? TRY_WITH(amounts_saturated(quantity_from_json(storage, size)), "storage") : 0;
}

int quota_usage_of_volume_claim(const json_t *claim, struct amounts *usage)
{
	quantity requested = 0, allocated = 0;
	const char *class =
		JSON_TEXT(claim, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class")
			?: JSON_TEXT_OR_EMPTY(claim, "spec", "storageClassName");

	TRY(read_storage(JSON_AT(claim, "spec", "resources", "requests"), &requested));
	TRY(read_storage(JSON_AT(claim, "status", "allocatedResources"), &allocated));

	const quantity bytes =
		(quantity_max(requested, allocated) + QUANTITY_ONE - 1) / QUANTITY_ONE * QUANTITY_ONE;

	if (*class) {
		TRY(add(usage, class, STORAGE_CLASS_GROUP "persistentvolumeclaims", QUANTITY_ONE));
		TRY(add(usage, class, STORAGE_CLASS_GROUP "requests.storage", bytes));
	}
	TRY(amounts_put(usage, AMOUNTS_ADD, "persistentvolumeclaims", QUANTITY_ONE));
	return amounts_put(usage, AMOUNTS_ADD, "requests.storage", bytes);
}

int quota_usage_of_service(const json_t *service, struct amounts *usage)
{
	const json_t *spec = JSON_AT(service, "spec"), *ports = JSON_AT(spec, "ports"), *port;
	const bool balanced = text_equal(JSON_TEXT(spec, "type"), "LoadBalancer");
	const bool on_every_port = balanced ? !json_is_false(JSON_AT(spec, "allocateLoadBalancerNodePorts"))
					    : text_equal(JSON_TEXT(spec, "type"), "NodePort");
	size_t index;

	json_array_foreach (ports, index, port)
		if (on_every_port || (balanced && json_integer_value(JSON_AT(port, "nodePort"))))
			TRY(amounts_put(usage, AMOUNTS_ADD, "services.nodeports", QUANTITY_ONE));
	TRY(amounts_put(usage, AMOUNTS_ADD, "services.loadbalancers", balanced * QUANTITY_ONE));
	return amounts_put(usage, AMOUNTS_ADD, "services", QUANTITY_ONE);
}

bool quota_usage_covers(const char *resource)
{
	return IS_ONE_OF(resource, "pods", "count/pods", "persistentvolumeclaims", "services",
			 "services.nodeports", "services.loadbalancers") ||
	       text_after(resource, "requests.") || text_after(resource, "limits.") ||
	       strstr(resource, STORAGE_CLASS_GROUP);
}

bool quota_usage_is_unstated(const json_t *pod, const char *resource)
{
	const json_t *spec = JSON_AT(pod, "spec"), *container;
	const char *side = text_after(resource, "limits.") ? "limits" : "requests";
	size_t index;

	if (!IS_ONE_OF(resource, "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"))
		return false;

	const char *name = resource + strlen(side) + 1;

	if (JSON_AT(spec, "resources", side, name))
		return false;
	EACH (list, container_lists)
		json_array_foreach (json_object_get(spec, list->key), index, container)
			if (!JSON_AT(container, "resources", side, name))
				return true;
	return false;
}

json_t *quota_usage_reduce_pod(const json_t *pod)
{
	const json_t *spec = JSON_AT(pod, "spec"), *container;
	CLEANUP(json_decref)
	json_t *reduced =
		json_pack("{s{s[]s[]sO*sO*}s{sO*}}", "spec", "containers", "initContainers", "overhead",
			  JSON_AT(spec, "overhead"), "resources", JSON_AT(spec, "resources"), "status",
			  "phase", JSON_AT(pod, "status", "phase"));
	size_t index;

	EACH (list, container_lists)
		json_array_foreach (json_object_get(spec, list->key), index, container)
			if (json_array_append_new(JSON_AT(reduced, "spec", list->key),
						  json_pack("{sO*sO*}", "resources",
							    JSON_AT(container, "resources"), "restartPolicy",
							    JSON_AT(container, "restartPolicy"))) < 0)
				return NULL;
	return TAKE(reduced);
}
