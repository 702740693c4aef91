/* From JSON objects to the model. */
#include <string.h>

#include "base/text.h"
#include "rules/rbac_model.h"
#include "rules/rbac_text.h"
#include "rules/rbac_valid.h"

/* The words of a rule, kept once however many roles repeat it. */
struct meaning {
	struct rbac_rule rule;
	struct map_entry entry;
};

struct reading {
	struct rbac *rbac;
	const json_t *object;
	/* `namespace` is "" for a cluster-wide kind. */
	const char *namespace, *name, *fallback_namespace;
	struct origin origin;
};

static const char *const rule_keys[] = {"verbs", "apiGroups", "resources", "resourceNames",
					"nonResourceURLs"};

static const char *word_at(const json_t *list, size_t index)
{
	return json_string_value(json_array_get(list, index)) ?: "";
}

static const char *const *copy_words(struct arena *arena, const json_t *list)
{
	const char **words = arena_allocate(arena, (json_array_size(list) + 1) * sizeof(*words));

	for (size_t i = 0; words && i < json_array_size(list); i++)
		if (!(words[i] = arena_copy(arena, word_at(list, i))))
			return NULL;
	return words;
}

/* Each word follows its length, so that no two rules share a key. */
static char *meaning_key(const json_t *rule)
{
	enum { LENGTH_SIZE = 4 };
	size_t size = 1;

	EACH (key, rule_keys) {
		const json_t *list = JSON_AT(rule, *key);

		size++;
		for (size_t i = 0; i < json_array_size(list); i++)
			size += LENGTH_SIZE + strlen(word_at(list, i));
	}

	char *text = malloc(size), *end = text;

	if (!text)
		return NULL;
	EACH (key, rule_keys) {
		const json_t *list = JSON_AT(rule, *key);

		for (size_t i = 0; i < json_array_size(list); i++) {
			for (size_t length = strlen(word_at(list, i)), digit = 0; digit < LENGTH_SIZE;
			     digit++)
				*end++ = (char)(0x80 | (length >> (7 * digit)));
			end = stpcpy(end, word_at(list, i));
		}
		end = stpcpy(end, ";");
	}
	return text;
}

static const struct meaning *find_meaning(struct rbac *rbac, const json_t *rule)
{
	CLEANUP(free) char *key = meaning_key(rule);
	struct meaning *meaning = key ? MAP_FIND(&rbac->meanings, key, struct meaning, entry) : NULL;

	if (meaning || !key || !(meaning = ARENA_NEW(&rbac->arena, struct meaning)))
		return meaning;

	struct rbac_rule *made = &meaning->rule;
	const char *const **lists[] = {&made->verbs, &made->groups, &made->resources, &made->names,
				       &made->urls};
	const char *kept_key = arena_copy(&rbac->arena, key);

	EACH (list, lists)
		if (!(**list = copy_words(&rbac->arena, JSON_AT(rule, rule_keys[list - lists]))))
			return NULL;
	made->meaning = rbac->meanings.count;
	return kept_key && map_add(&rbac->meanings, &meaning->entry, kept_key) == 0 ? meaning : NULL;
}

static int read_rule(const struct reading *reading, struct rbac_role *role, const json_t *json, size_t number)
{
	const struct meaning *meaning = find_meaning(reading->rbac, json);
	struct rbac_rule *rule = meaning ? ARENA_NEW(&reading->rbac->arena, struct rbac_rule) : NULL;

	if (!rule)
		return error_no_memory();
	*rule = meaning->rule;
	rule->role = role;
	rule->number = number;
	rule->origin = reading->origin;
	return LIST_PUSH(&role->rules, rule);
}

static struct rbac_role *new_role(const struct reading *reading)
{
	struct rbac *rbac = reading->rbac;
	struct rbac_role *role = ARENA_NEW(&rbac->arena, struct rbac_role);
	const char *key = arena_format(&rbac->arena, "%s/%s", reading->namespace, reading->name);
	const char *namespace = arena_copy(&rbac->arena, reading->namespace);
	struct rbac_role **slot = role && key && namespace ? LIST_ADD(&rbac->roles) : NULL;

	if (!slot)
		return NULL;
	role->namespace = namespace;
	role->name = key + strlen(namespace) + 1;
	role->origin = reading->origin;
	role->index = rbac->roles.count - 1;
	*slot = role;
	return map_add(&rbac->roles_by_key, &role->entry, key) == 0 ? role : NULL;
}

static int read_aggregation(const struct reading *reading, struct rbac_role *role)
{
	json_t *labels = JSON_AT(reading->object, "metadata", "labels");
	json_t *selectors = JSON_AT(reading->object, "aggregationRule", "clusterRoleSelectors");

	if (json_object_size(labels)) {
		role->labels = role->labels ?: json_object();
		if (json_object_update(role->labels, labels) < 0)
			return error_no_memory();
	}
	if (json_array_size(selectors) && !json_equal(selectors, role->selectors)) {
		role->selectors = role->selectors ?: json_array();
		if (json_array_extend(role->selectors, selectors) < 0)
			return error_no_memory();
	}
	return 0;
}

static int read_role(const struct reading *reading)
{
	struct rbac_role *role =
		rbac_model_role(reading->rbac, reading->namespace, reading->name) ?: new_role(reading);
	const json_t *rule;
	size_t index;

	if (!role)
		return error_no_memory();
	if (text_equal(JSON_TEXT(reading->object, "metadata", "labels", "kubernetes.io/bootstrapping"),
		       "rbac-defaults"))
		role->stock = true;
	json_array_foreach (JSON_AT(reading->object, "rules"), index, rule)
		TRY(read_rule(reading, role, rule, index + 1));
	return *reading->namespace ? 0 : read_aggregation(reading, role);
}

static int name_subject(struct arena *arena, struct rbac_subject *subject, const char *key)
{
	const char *account = subject->kind == RBAC_USER ? text_after(key, RBAC_ACCOUNT_PREFIX) : NULL;
	const char *colon = account ? strchr(account, ':') : NULL;

	if (colon)
		subject->kind = RBAC_SERVICE_ACCOUNT;
	subject->name = colon ? colon + 1 : key;
	subject->namespace = colon ? arena_format(arena, "%.*s", (int)(colon - account), account) : "";
	if (subject->namespace)
		subject->title = arena_format(arena, "%s %s%s%s", rbac_subject_kind(subject),
					      subject->namespace, colon ? "/" : "", subject->name);
	return subject->title ? 0 : error_no_memory();
}

static const struct rbac_subject *find_subject(struct rbac *rbac, enum rbac_subject_kind kind,
					       const char *name)
{
	struct map *map = kind == RBAC_GROUP ? &rbac->groups : &rbac->users;
	struct rbac_subject *subject = MAP_FIND(map, name, struct rbac_subject, entry);

	if (subject || !(subject = ARENA_NEW(&rbac->arena, struct rbac_subject)))
		return subject;

	const char *key = arena_copy(&rbac->arena, name);
	const struct rbac_subject **slot = NULL;

	subject->kind = kind;
	if (key && name_subject(&rbac->arena, subject, key) == 0 && map_add(map, &subject->entry, key) == 0)
		slot = LIST_ADD(&rbac->subjects);
	return slot ? *slot = subject : NULL;
}

static int read_subject(const struct reading *reading, struct rbac_binding *binding, const json_t *json)
{
	const char *kind = JSON_TEXT(json, "kind"), *name = JSON_TEXT(json, "name");
	const char *namespace = JSON_TEXT_OR_EMPTY(json, "namespace");
	char user[RBAC_KEY_SIZE];

	if (text_equal(kind, "ServiceAccount")) {
		snprintf(user, sizeof(user), RBAC_ACCOUNT_PREFIX "%s:%s",
			 *namespace ? namespace : reading->fallback_namespace, name);
		name = user;
	}

	const struct rbac_subject *subject =
		find_subject(reading->rbac, text_equal(kind, "Group") ? RBAC_GROUP : RBAC_USER, name);

	return subject ? LIST_PUSH(&binding->subjects, subject) : error_no_memory();
}

static int read_binding(const struct reading *reading)
{
	struct rbac *rbac = reading->rbac;
	struct rbac_binding *binding = ARENA_NEW(&rbac->arena, struct rbac_binding);
	const struct rbac_binding **slot = NULL;
	const json_t *subject;
	size_t index;

	if (!binding)
		return error_no_memory();
	*binding = (struct rbac_binding){
		.namespace = arena_copy(&rbac->arena, reading->namespace),
		.name = arena_copy(&rbac->arena, reading->name),
		.origin = reading->origin,
		.role_name = arena_copy(&rbac->arena, JSON_TEXT(reading->object, "roleRef", "name")),
		.to_cluster_role = text_equal(JSON_TEXT(reading->object, "roleRef", "kind"), "ClusterRole"),
		.index = rbac->bindings.count,
	};
	if (binding->namespace && binding->name && binding->role_name)
		slot = LIST_ADD(&rbac->bindings);
	if (!slot)
		return error_no_memory();
	*slot = binding;
	json_array_foreach (JSON_AT(reading->object, "subjects"), index, subject)
		TRY(read_subject(reading, binding, subject));
	return 0;
}

int rbac_add(struct rbac *rbac, const struct object *object)
{
	static const struct {
		const char *name;
		bool cluster_wide;
		int (*check)(const json_t *object, bool cluster_wide);
		int (*read)(const struct reading *reading);
	} kinds[] = {
		{"Role", false, rbac_valid_role, read_role},
		{"ClusterRole", true, rbac_valid_role, read_role},
		{"RoleBinding", false, rbac_valid_binding, read_binding},
		{"ClusterRoleBinding", true, rbac_valid_binding, read_binding},
	};
	struct reading reading = {.rbac = rbac,
				  .object = object->json,
				  .name = object->name,
				  .fallback_namespace = *object->namespace ? object->namespace : "default",
				  .origin = object->origin};

	if (!text_equal(object->group, RBAC_API_GROUP))
		return 0;
	if (object->origin.file) {
		if (!text_equal(object->origin.file, rbac->file))
			rbac->file = arena_copy(&rbac->arena, object->origin.file);
		if (!(reading.origin.file = rbac->file))
			return error_no_memory();
	}
	EACH (kind, kinds) {
		if (!text_equal(kind->name, object->kind))
			continue;
		TRY(kind->check(object->json, kind->cluster_wide));
		reading.namespace = kind->cluster_wide ? "" : reading.fallback_namespace;
		return kind->read(&reading);
	}
	return 0;
}
