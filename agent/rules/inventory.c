#include "rules/inventory.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "rules/aws_auth.h"
#include "rules/installation.h"

int inventory_new(enum rbac_source source, struct inventory **result)
{
	CLEANUP(inventory_free) struct inventory *inventory = calloc(1, sizeof(*inventory));

	TRY(inventory ? rbac_new(source, &inventory->rbac) : error_no_memory());
	inventory->quota_trees.from_files = source == RBAC_FROM_FILES;
	*result = TAKE(inventory);
	return 0;
}

void inventory_free(struct inventory *inventory)
{
	if (!inventory)
		return;
	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry) {
		LIST_EACH (pod, &namespace->pods)
			free(*pod);
		LIST_DONE(&namespace->pods);
		json_decref(namespace->labels);
		free(namespace->object);
	}
	map_done(&inventory->namespaces);
	LIST_EACH (store, &inventory->stores)
		secret_store_free(*store);
	LIST_DONE(&inventory->stores);
	map_done(&inventory->stores_by_title);
	LIST_DONE(&inventory->store_uses);
	strings_done(&inventory->nodes);
	strings_done(&inventory->unlisted_kinds);
	findings_done(&inventory->findings);
	quota_survey_done(&inventory->quota_trees);
	unexamined_done(&inventory->quota_errors);
	rbac_free(inventory->rbac);
	arena_done(&inventory->arena);
	free(inventory);
}

struct inventory_namespace *inventory_find_namespace(const struct inventory *inventory, const char *name)
{
	return MAP_FIND(&inventory->namespaces, name, struct inventory_namespace, entry);
}

bool inventory_is_live(const struct inventory *inventory)
{
	return rbac_source(inventory->rbac) == RBAC_FROM_CLUSTER;
}

int inventory_note_unlisted(struct inventory *inventory, const struct unexamined_list *unexamined)
{
	LIST_EACH (item, unexamined)
		if (!*item->name)
			TRY(strings_add(&inventory->unlisted_kinds, item->kind));
	return 0;
}

bool inventory_lacks(const struct inventory *inventory, const char *kind)
{
	return strings_contain(&inventory->unlisted_kinds, kind);
}

static int enter_namespace(struct inventory *inventory, const char *name, struct inventory_namespace **result)
{
	struct inventory_namespace *namespace = inventory_find_namespace(inventory, name);

	if (!namespace) {
		namespace = ARENA_NEW(&inventory->arena, struct inventory_namespace);
		if (!namespace || !(namespace->name = arena_copy(&inventory->arena, name)))
			return error_no_memory();
		TRY(map_add(&inventory->namespaces, &namespace->entry, namespace->name));
	}
	*result = namespace;
	return 0;
}

static bool enforces_less(const struct namespace *a, const struct namespace *b)
{
	return a->level != b->level ? a->level < b->level : !a->pinned && b->pinned;
}

static int add_namespace(struct inventory *inventory, const struct object *object)
{
	json_t *given = JSON_AT(object->json, "metadata", "labels");
	CLEANUP(json_decref) json_t *labels = json_is_object(given) ? json_copy(given) : json_object();
	CLEANUP(free) struct namespace *reduced = NULL;
	struct inventory_namespace *namespace;

	TRY(enter_namespace(inventory, object->name, &namespace));
	TRY(namespace_reduce(object->json, &reduced));
	if (json_object_set_new(labels, NAME_LABEL, json_string(object->name)) < 0)
		return error_no_memory();
	reduced->origin = object->origin;
	reduced->terminating &= inventory_is_live(inventory);
	if (!namespace->object || enforces_less(reduced, namespace->object)) {
		free(namespace->object);
		json_decref(namespace->labels);
		namespace->object = TAKE(reduced);
		namespace->labels = TAKE(labels);
	}
	return 0;
}

static int add_pod(struct inventory *inventory, const struct object *object)
{
	CLEANUP(free) struct pod *pod = NULL;
	struct inventory_namespace *namespace;

	TRY(pod_reduce(object->kind, object->json, object->namespace, &pod));
	/* A manifest runs when it is applied, whatever status it claims. */
	pod->finished &= inventory_is_live(inventory) || text_equal(object->kind, "ReplicaSet");
	if (pod->finished)
		return 0;
	pod->origin = object->origin;
	if (object->is_patch) {
		pod->security.faults &= ~POD_FAULTS_OF_OMISSION;
		pod->powers.net_raw = pod->powers.privileged;
	}
	TRY(enter_namespace(inventory, object->namespace, &namespace));
	return LIST_PUSH(&namespace->pods, TAKE(pod));
}

/* A serverless one has no credentials that a pod could take. */
static int add_node(struct inventory *inventory, const struct object *object)
{
	return object_serverless_node(object->json) ? 0 : strings_add(&inventory->nodes, object->name);
}

static int add_config_map(struct inventory *inventory, const struct object *object)
{
	const char *policy = JSON_TEXT(object->json, "data", INSTALLATION_POLICY_KEY);
	CLEANUP_DONE(aws_auth_done) struct aws_auth auth = {0};
	struct inventory_namespace *namespace;

	if (text_equal(object->name, "aws-auth") && text_equal(object->namespace, "kube-system")) {
		TRY(aws_auth_read(&auth, object->json));
		return aws_auth_check(&auth, object->origin, &inventory->findings);
	}
	if (!policy || !text_equal(object->name, INSTALLATION_NAME))
		return 0;
	TRY(enter_namespace(inventory, object->namespace, &namespace));
	namespace->policy = arena_copy(&inventory->arena, policy);
	namespace->policy_origin = object->origin;
	return namespace->policy ? 0 : error_no_memory();
}

static int add_limits(struct inventory *inventory, const struct object *object)
{
	struct inventory_namespace *namespace;

	TRY(enter_namespace(inventory, object->namespace, &namespace));
	if (text_equal(object->kind, "ResourceQuota"))
		quota_add(&namespace->quota, object->json);
	else
		quota_add_limit_range(&namespace->quota, object->json);
	return 0;
}

static int add_store(struct inventory *inventory, const struct object *object)
{
	CLEANUP(secret_store_free) struct secret_store *store = NULL;

	TRY(secret_store_new(object, &store));

	const struct secret_store *older =
		MAP_FIND(&inventory->stores_by_title, store->title, struct secret_store, entry);

	if (older && secret_store_equal(older, store))
		return 0;

	struct secret_store **slot = LIST_ADD(&inventory->stores);

	if (!slot)
		return error_no_memory();
	if (older)
		map_remove(&inventory->stores_by_title, &older->entry);
	*slot = TAKE(store);
	return map_add(&inventory->stores_by_title, &(*slot)->entry, (*slot)->title);
}

static int add_store_use(struct inventory *inventory, const struct object *object, const json_t *reference)
{
	const char *name = JSON_TEXT_OR_EMPTY(reference, "name");
	const bool is_cluster = text_equal(JSON_TEXT(reference, "kind"), "ClusterSecretStore");
	struct inventory_namespace *namespace;

	if (!*name)
		return 0;
	TRY(enter_namespace(inventory, object->namespace, &namespace));

	CLEANUP(free) char *title = secret_store_title(is_cluster ? "" : object->namespace, name);
	const struct store_use use = {namespace, arena_copy(&inventory->arena, object->name),
				      title ? arena_copy(&inventory->arena, title) : NULL, object->origin};

	return use.name && use.store_title ? LIST_PUSH(&inventory->store_uses, use) : error_no_memory();
}

static int add_external_secret(struct inventory *inventory, const struct object *object)
{
	static const char *const lists[] = {"data", "dataFrom"};
	const json_t *spec = JSON_AT(object->json, "spec"), *item;
	size_t index;

	EACH (key, lists) {
		const json_t *list = JSON_AT(spec, *key);

		json_array_foreach (list, index, item)
			TRY(add_store_use(inventory, object, JSON_AT(item, "sourceRef", "storeRef")));
	}
	return add_store_use(inventory, object, JSON_AT(spec, "secretStoreRef"));
}

static int add_release(struct inventory *inventory, const struct object *object)
{
	if (inventory->releases++ == 0)
		inventory->first_release = object->origin;
	return 0;
}

static int add_rbac(struct inventory *inventory, const struct object *object)
{
	struct inventory_namespace *namespace;
	const int result = rbac_add(inventory->rbac, object);

	/* A patch counts when it is whole enough to grant something. */
	if (result < 0)
		return result == -EINVAL && object->is_patch ? 0 : result;
	return text_equal(object->kind, "RoleBinding")
		       ? enter_namespace(inventory, object->namespace, &namespace)
		       : 0;
}

static int check_names(const struct object *object)
{
	const json_t *namespace = JSON_AT(object->json, "metadata", "namespace");

	if (!*object->name)
		return error_set(-EINVAL, "metadata.name is missing or is not text");
	if (json_is_given(namespace) && !json_is_string(namespace))
		return error_set(-EINVAL, "metadata.namespace is not text; put quotes around it");
	return 0;
}

int inventory_add(struct inventory *inventory, const struct object *object)
{
	static const struct {
		const char *group, *kind;
		int (*add)(struct inventory *inventory, const struct object *object);
	} readers[] = {
		{"", "Namespace", add_namespace},
		{"", "Node", add_node},
		{"", "ConfigMap", add_config_map},
		{"", "ResourceQuota", add_limits},
		{"", "LimitRange", add_limits},
		{"helm.toolkit.fluxcd.io", "HelmRelease", add_release},
		{"helm.cattle.io", "HelmChart", add_release},
		{SECRETS_API_GROUP, "ClusterSecretStore", add_store},
		{SECRETS_API_GROUP, "SecretStore", add_store},
		{SECRETS_API_GROUP, "ExternalSecret", add_external_secret},
	};

	TRY(quota_survey_add(&inventory->quota_trees, object));
	if (text_equal(object->group, RBAC_API_GROUP))
		return add_rbac(inventory, object);
	if (pod_is_in(object))
		return check_names(object) ?: add_pod(inventory, object);
	/* The rules for these kinds judge what an object lacks, which a patch does not show. */
	if (object->is_patch)
		return 0;
	EACH (reader, readers) {
		if (strcasecmp(reader->kind, object->kind) != 0 ||
		    strcasecmp(reader->group, object->group) != 0)
			continue;
		if (!text_equal(reader->kind, object->kind) || !text_equal(reader->group, object->group))
			return error_set(-EINVAL, "the case of its kind or apiVersion is wrong for a %s",
					 reader->kind);
		return check_names(object) ?: reader->add(inventory, object);
	}
	return 0;
}

static int compare_workloads(struct pod *const *a, struct pod *const *b)
{
	return strcmp((*a)->facts.workload, (*b)->facts.workload);
}

int inventory_finish(struct inventory *inventory)
{
	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry)
		LIST_SORT(&namespace->pods, compare_workloads);
	TRY(quota_survey_finish(&inventory->quota_trees, &inventory->quota_errors));
	return rbac_finish(inventory->rbac);
}
