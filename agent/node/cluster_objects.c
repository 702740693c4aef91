#include "node/cluster_objects.h"

#include <string.h>

#include "base/error.h"
#include "kube/query.h"

int cluster_objects_put_pod(struct cluster_objects *objects, const char *key, const json_t *json,
			    const struct pod **result)
{
	CLEANUP(free) struct pod *pod = NULL;
	struct cluster_pod *holder = MAP_FIND(&objects->pods, key, struct cluster_pod, entry);

	TRY_WITH(pod_reduce("Pod", json, NULL, &pod), "%s", key);
	if (!holder) {
		CLEANUP(free) struct cluster_pod *added = calloc(1, sizeof(*added) + strlen(key) + 1);

		if (!added)
			return error_no_memory();
		memcpy(added->key, key, strlen(key) + 1);
		TRY(map_add(&objects->pods, &added->entry, added->key));
		holder = TAKE(added);
	}
	free(holder->pod);
	holder->abridged = JSON_AT(json, KUBE_ABRIDGED);
	*result = holder->pod = TAKE(pod);
	return 0;
}

void cluster_objects_remove_pod(struct cluster_objects *objects, const char *key)
{
	struct cluster_pod *holder = MAP_FIND(&objects->pods, key, struct cluster_pod, entry);

	if (!holder)
		return;
	map_remove(&objects->pods, &holder->entry);
	free(holder->pod);
	free(holder);
}

/* Sets `index` to where the namespace is, or else would go. */
static bool find_namespace(const struct cluster_objects *objects, const char *name, size_t *index)
{
	size_t low = 0, high = objects->namespaces.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (strcmp(objects->namespaces.items[middle]->name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*index = low;
	return low < objects->namespaces.count && strcmp(objects->namespaces.items[low]->name, name) == 0;
}

int cluster_objects_put_namespace(struct cluster_objects *objects, const json_t *json)
{
	__auto_type list = &objects->namespaces;
	CLEANUP(free) struct namespace *namespace = NULL;
	size_t index;

	TRY(namespace_reduce(json, &namespace));
	if (find_namespace(objects, namespace->name, &index))
		free(list->items[index]);
	else if (LIST_ADD(list))
		memmove(list->items + index + 1, list->items + index,
			(list->count - 1 - index) * sizeof(*list->items));
	else
		return error_no_memory();
	list->items[index] = TAKE(namespace);
	return 0;
}

void cluster_objects_remove_namespace(struct cluster_objects *objects, const char *name)
{
	__auto_type list = &objects->namespaces;
	size_t index;

	if (!find_namespace(objects, name, &index))
		return;
	free(list->items[index]);
	memmove(list->items + index, list->items + index + 1, (--list->count - index) * sizeof(*list->items));
}

void cluster_objects_done(struct cluster_objects *objects)
{
	MAP_EACH (holder, &objects->pods, struct cluster_pod, entry)
		cluster_objects_remove_pod(objects, holder->key);
	map_done(&objects->pods);
	LIST_EACH (namespace, &objects->namespaces)
		free(*namespace);
	LIST_DONE(&objects->namespaces);
}

/* Padding a pod must not hide it. */
static int check_abridged(const struct cross_check *check, const struct pod *pod)
{
	const struct finding finding = {
		.check = "guard-bypass",
		.severity = SEVERITY_HIGH,
		.kind = pod->workload_kind,
		.namespace = pod->facts.namespace,
		.name = pod->workload_name,
		.message =
			"The pod is too large for the agent to examine, so it may hide a way past the guard",
		.fix = "Examine it with podfence audit, and move its bulk into a ConfigMap",
	};

	return pod->finished || policy_exempts_namespace(check->policy, pod->facts.namespace)
		       ? 0
		       : findings_add(check->findings, &finding);
}

/* Notes in `has_pods`, by index, the namespaces that have a pod here. */
static int check_pods(const struct cluster_objects *objects, const struct cross_check *check, bool *has_pods)
{
	MAP_EACH (holder, &objects->pods, struct cluster_pod, entry) {
		size_t index;
		const bool known = find_namespace(objects, holder->pod->facts.namespace, &index);

		if (known && !holder->pod->finished)
			has_pods[index] = true;
		if (holder->abridged)
			TRY(check_abridged(check, holder->pod));
		TRY(cross_check_pod(check, holder->pod, known ? objects->namespaces.items[index] : NULL));
	}
	return 0;
}

int cluster_objects_check(const struct cluster_objects *objects, const struct policy *policy,
			  struct findings *findings, size_t *omitted)
{
	/* Merging is not for whatever else the caller's list holds. */
	CLEANUP_DONE(findings_done) struct findings own = {0};
	const struct cross_check check = {policy, objects->cluster_minor, &own};
	CLEANUP(free) bool *has_pods = calloc(objects->namespaces.count + 1, sizeof(*has_pods));
	size_t others = 0;

	if (!has_pods)
		return error_no_memory();
	TRY(check_pods(objects, &check, has_pods));
	for (size_t i = 0; i < objects->namespaces.count; i++) {
		const struct namespace *namespace = objects->namespaces.items[i];

		if (has_pods[i] || (cross_check_namespace_has_finding(policy, namespace, false) &&
				    ++others <= CLUSTER_OTHER_NAMESPACE_LIMIT))
			TRY(cross_check_namespace(&check, namespace, has_pods[i]));
	}
	cross_check_merge(&own);
	LIST_EACH (finding, &own)
		TRY(findings_add(findings, finding));
	*omitted = others > CLUSTER_OTHER_NAMESPACE_LIMIT ? others - CLUSTER_OTHER_NAMESPACE_LIMIT : 0;
	return 0;
}
