#include "control/workloads.h"

#include <string.h>

#include "base/text.h"
#include "kube/watch.h"

struct workload {
	struct map_entry entry;
	/* NULL for one that makes no sense to the rules. */
	struct pod *pod;
	char key[];
};

struct collection {
	struct kube_watch_listener listener;
	const struct source_kind *kind;
	struct kube_watch *watch;
	struct map items;
	char fault[256];
};

struct workloads {
	size_t count;
	struct collection collections[];
};

static void on_removed(struct kube_watch_listener *listener, const char *key)
{
	struct map *items = &CONTAINER_OF(listener, struct collection, listener)->items;
	struct workload *workload = MAP_FIND(items, key, struct workload, entry);

	if (!workload)
		return;
	map_remove(items, &workload->entry);
	free(workload->pod);
	free(workload);
}

static int on_put(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	struct collection *collection = CONTAINER_OF(listener, struct collection, listener);
	CLEANUP(free) struct pod *pod = NULL;
	const int result = pod_reduce(collection->kind->kind, object, NULL, &pod);

	if (result < 0 && result != -EINVAL)
		return result;
	on_removed(listener, key);
	if (pod && pod->finished)
		return 0;

	const size_t size = strlen(key) + 1;
	CLEANUP(free) struct workload *workload = calloc(1, sizeof(*workload) + size);

	if (!workload)
		return error_no_memory();
	memcpy(workload->key, key, size);
	TRY(map_add(&collection->items, &workload->entry, workload->key));
	TAKE(workload)->pod = TAKE(pod);
	return 0;
}

static void on_state(struct kube_watch_listener *listener, bool synced)
{
	TEXT_COPY(CONTAINER_OF(listener, struct collection, listener)->fault, synced ? "" : error_message());
}

int workloads_new(struct kube_client *client, struct workloads **result)
{
	size_t kinds = 0;

	while (source_audit_kinds[kinds].kind)
		kinds++;

	CLEANUP(workloads_free)
	struct workloads *workloads = calloc(1, sizeof(*workloads) + kinds * sizeof(struct collection));

	if (!workloads)
		return error_no_memory();
	for (const struct source_kind *kind = source_audit_kinds; kind->kind; kind++) {
		if (!pod_kind_is_known(kind->group, kind->kind))
			continue;

		struct collection *collection = &workloads->collections[workloads->count++];

		*collection = (struct collection){.listener = {on_put, on_removed, on_state}, .kind = kind};
		TRY(kube_watch_new(client, &kind->query, &collection->listener, &collection->watch));
	}
	*result = TAKE(workloads);
	return 0;
}

void workloads_free(struct workloads *workloads)
{
	for (size_t i = 0; workloads && i < workloads->count; i++) {
		struct collection *collection = &workloads->collections[i];

		kube_watch_free(collection->watch);
		MAP_EACH (workload, &collection->items, struct workload, entry)
			on_removed(&collection->listener, workload->key);
		map_done(&collection->items);
	}
	free(workloads);
}

bool workloads_are_loading(const struct workloads *workloads)
{
	for (size_t i = 0; i < workloads->count; i++)
		if (!*workloads->collections[i].fault &&
		    !kube_watch_state(workloads->collections[i].watch).listed)
			return true;
	return false;
}

static int lend_collection(const struct collection *collection, struct inventory *inventory,
			   struct audit *audit)
{
	struct unexamined_subject subject = {.kind = collection->kind->kind, .is_error = true};

	if (*collection->fault)
		TRY(unexamined_add(&audit->unexamined, subject, "cannot be watched: %s", collection->fault));
	MAP_EACH (workload, &collection->items, struct workload, entry) {
		subject.name = workload->key;
		if (!workload->pod) {
			TRY(unexamined_add(&audit->unexamined, subject, "cannot be understood"));
			continue;
		}

		/* One in a namespace that is newer than the list waits for the next audit. */
		struct inventory_namespace *namespace =
			inventory_find_namespace(inventory, workload->pod->facts.namespace);
		struct pod **slot = namespace ? LIST_ADD(&namespace->pods) : NULL;

		if (slot)
			*slot = workload->pod;
		else if (namespace)
			return error_no_memory();
	}
	return 0;
}

int workloads_lend(const struct workloads *workloads, struct inventory *inventory, struct audit *audit)
{
	for (size_t i = 0; i < workloads->count; i++)
		TRY(lend_collection(&workloads->collections[i], inventory, audit));
	return 0;
}

void workloads_take_back(struct inventory *inventory)
{
	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry)
	namespace->pods.count = 0;
}
