#include "fleet/leftovers.h"

#include "base/text.h"
#include "base/words.h"
#include "fleet/api.h"
#include "kube/list.h"
#include "model/verify_names.h"

#define MARK_PREFIX "podfence/"

enum { CONFLICT_ATTEMPTS = 5 };

struct kind {
	const char *name, *api, *resource;
	bool namespaced;
};

/* Webhooks go before their server, workloads before their rights, and last what release_find_namespace reads.
 */
static const struct kind kinds[] = {
	{"MutatingWebhookConfiguration", "apis/admissionregistration.k8s.io/v1",
	 "mutatingwebhookconfigurations", false},
	{"ValidatingWebhookConfiguration", "apis/admissionregistration.k8s.io/v1",
	 "validatingwebhookconfigurations", false},
	{"Deployment", "apis/apps/v1", "deployments", true},
	{"CronJob", "apis/batch/v1", "cronjobs", true},
	{"Job", "apis/batch/v1", "jobs", true},
	{"Pod", "api/v1", "pods", true},
	{"ControllerRevision", "apis/apps/v1", "controllerrevisions", true},
	{"PodDisruptionBudget", "apis/policy/v1", "poddisruptionbudgets", true},
	{"Service", "api/v1", "services", true},
	{"PodMonitor", "apis/monitoring.coreos.com/v1", "podmonitors", true},
	{"PrometheusRule", "apis/monitoring.coreos.com/v1", "prometheusrules", true},
	{"ConfigMap", "api/v1", "configmaps", true},
	{"Secret", "api/v1", "secrets", true},
	{"Lease", "apis/coordination.k8s.io/v1", "leases", true},
	{"ServiceAccount", "api/v1", "serviceaccounts", true},
	{"RoleBinding", "apis/rbac.authorization.k8s.io/v1", "rolebindings", true},
	{"Role", "apis/rbac.authorization.k8s.io/v1", "roles", true},
	{"ValidatingAdmissionPolicyBinding", "apis/admissionregistration.k8s.io/v1",
	 "validatingadmissionpolicybindings", false},
	{"ValidatingAdmissionPolicy", "apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicies",
	 false},
	{"Namespace", "api/v1", "namespaces", false},
	{"ClusterRole", "apis/rbac.authorization.k8s.io/v1", "clusterroles", false},
	{"ClusterRoleBinding", "apis/rbac.authorization.k8s.io/v1", "clusterrolebindings", false},
};

struct unmarker {
	struct kube_visitor visitor;
	struct kube_client *client;
};

static char *path_of(const struct kind *kind, const char *namespace)
{
	return kind->namespaced ? text_format("/%s/namespaces/%s/%s", kind->api, namespace, kind->resource)
				: text_format("/%s/%s", kind->api, kind->resource);
}

/* `objects` stays NULL when the cluster has no such kind. */
static int list_ours(struct kube_client *client, const char *path, json_t **objects)
{
	const int status =
		path ? kube_list_all(client,
				     &(struct kube_query){.path = path, .label_selector = PODFENCE_SELECTOR},
				     objects)
		     : error_no_memory();

	return status == -ENOENT ? 0 : status;
}

int leftovers_find_pod_spec(struct kube_client *client, const char *namespace, json_t **spec)
{
	*spec = NULL;
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds) && !*spec; kind++) {
		CLEANUP(json_decref) json_t *objects = NULL;
		CLEANUP(free) char *path = NULL;

		if (!IS_ONE_OF(kind->name, "Deployment", "CronJob", "Job", "Pod"))
			continue;
		path = path_of(kind, namespace);
		TRY(list_ours(client, path, &objects));

		json_t *own = JSON_AT(json_array_get(objects, 0), "spec");

		*spec = json_incref(JSON_AT(own, "jobTemplate", "spec", "template", "spec") ?: JSON_AT(own, "template", "spec") ?: own);
	}
	return 0;
}

static int delete_kind(struct kube_client *client, const struct kind *kind, const char *namespace,
		       struct strings *deleted)
{
	CLEANUP(free) char *path = path_of(kind, namespace);
	CLEANUP(json_decref) json_t *objects = NULL;
	const json_t *object;
	size_t index;

	TRY(list_ours(client, path, &objects));
	json_array_foreach (objects, index, object) {
		const char *name = JSON_TEXT_OR_EMPTY(object, "metadata", "name");

		/* A namespace that a user made and labelled may hold more than podfence. */
		if (text_equal(kind->name, "Namespace") && !verify_owns_namespace(name))
			continue;

		CLEANUP(free)
		char *escaped = kube_escape(name), *title = text_format("%s/%s", kind->name, name);

		if (!escaped || !title)
			return error_no_memory();
		TRY_WITH(api_delete(client, "%s/%s", path, escaped), "cannot delete %s", title);
		TRY(strings_add(deleted, title));
	}
	return 0;
}

int leftovers_delete(struct kube_client *client, const char *namespace, struct strings *deleted)
{
	EACH (kind, kinds) {
		TRY(delete_kind(client, kind, namespace, deleted));
		/* The rights over aws-auth are there, wherever podfence is. */
		if (text_after(kind->name, "Role") && !text_equal(namespace, "kube-system"))
			TRY(delete_kind(client, kind, "kube-system", deleted));
	}
	return 0;
}

/* A merge patch's nulls for our keys of a mapping. */
static json_t *erase_marks(json_t *mapping)
{
	CLEANUP(json_decref) json_t *nulls = json_object();
	const json_t *value;
	const char *key;

	json_object_foreach (mapping, key, value)
		if (text_after(key, MARK_PREFIX) && json_object_set_new(nulls, key, json_null()) < 0)
			return NULL;
	return TAKE(nulls);
}

static json_t *keep_foreign_taints(const json_t *taints)
{
	CLEANUP(json_decref) json_t *kept = json_array();
	json_t *taint;
	size_t index;

	json_array_foreach (taints, index, taint)
		if (!text_after(JSON_TEXT_OR_EMPTY(taint, "key"), MARK_PREFIX) &&
		    json_array_append(kept, taint) < 0)
			return NULL;
	return TAKE(kept);
}

/* The patch replaces the whole list of taints, so it names the version that it saw. */
static int patch_node(struct kube_client *client, const char *path, const json_t *node)
{
	const json_t *taints = JSON_AT(node, "spec", "taints");
	CLEANUP(json_decref)
	json_t *patch = json_pack("{s{ss so so} s{so}}", "metadata", "resourceVersion",
				  JSON_TEXT_OR_EMPTY(node, "metadata", "resourceVersion"), "labels",
				  erase_marks(JSON_AT(node, "metadata", "labels")), "annotations",
				  erase_marks(JSON_AT(node, "metadata", "annotations")), "spec", "taints",
				  keep_foreign_taints(taints));

	if (!patch)
		return error_no_memory();
	if (!json_object_size(JSON_AT(patch, "metadata", "labels")) &&
	    !json_object_size(JSON_AT(patch, "metadata", "annotations")) &&
	    json_array_size(JSON_AT(patch, "spec", "taints")) == json_array_size(taints))
		return 0;
	return kube_send_json(
		client,
		&(struct kube_request){
			.method = "PATCH", .path = path, .json = patch, .content_type = KUBE_MERGE_PATCH},
		NULL);
}

static int unmark_node(struct kube_visitor *visitor, json_t *node)
{
	struct kube_client *client = CONTAINER_OF(visitor, struct unmarker, visitor)->client;
	const char *name = JSON_TEXT_OR_EMPTY(node, "metadata", "name");
	CLEANUP(free) char *path = text_format("/api/v1/nodes/%s", name);
	int status = path ? patch_node(client, path, node) : error_no_memory();

	for (int attempt = 1; status == -EEXIST && attempt < CONFLICT_ATTEMPTS; attempt++) {
		CLEANUP(json_decref) json_t *fresh = NULL;

		status = kube_get(client, path, &fresh);
		if (status >= 0)
			status = patch_node(client, path, fresh);
	}
	return status == -ENOENT ? 0 : TRY_WITH(status, "cannot remove podfence's marks from node %s", name);
}

int leftovers_unmark_nodes(struct kube_client *client)
{
	static const char *const unused[] = {"managedFields", "images", "addresses", "conditions", NULL};
	struct unmarker unmarker = {{unmark_node}, client};

	return kube_list(client, &(struct kube_query){.path = "/api/v1/nodes", .unused_arrays = unused},
			 &unmarker.visitor);
}
