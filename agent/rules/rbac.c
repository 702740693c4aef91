#include "rules/rbac.h"

#include <string.h>

#include "base/bisect.h"
#include "base/text.h"
#include "rules/rbac_model.h"

int rbac_new(enum rbac_source source, struct rbac **rbac)
{
	struct rbac *made = calloc(1, sizeof(*made));

	if (!made)
		return error_no_memory();
	made->source = source;
	*rbac = made;
	return 0;
}

static void subjects_done(struct map *subjects)
{
	MAP_EACH (subject, subjects, struct rbac_subject, entry)
		LIST_DONE(&subject->bindings);
	map_done(subjects);
}

void rbac_free(struct rbac *rbac)
{
	if (!rbac)
		return;
	LIST_EACH (role, &rbac->roles) {
		LIST_DONE(&(*role)->rules);
		LIST_DONE(&(*role)->members);
		json_decref((*role)->labels);
		json_decref((*role)->selectors);
	}
	LIST_EACH (binding, &rbac->bindings)
		free((*binding)->subjects.items);
	subjects_done(&rbac->users);
	subjects_done(&rbac->groups);
	map_done(&rbac->roles_by_key);
	map_done(&rbac->meanings);
	LIST_DONE(&rbac->roles);
	LIST_DONE(&rbac->bindings);
	LIST_DONE(&rbac->subjects);
	arena_done(&rbac->arena);
	free(rbac);
}

struct rbac_role *rbac_model_role(const struct rbac *rbac, const char *namespace, const char *name)
{
	char key[RBAC_KEY_SIZE];

	snprintf(key, sizeof(key), "%s/%s", namespace, name);
	return MAP_FIND(&rbac->roles_by_key, key, struct rbac_role, entry);
}

/* Zero for two definitions of one binding. */
static int compare_meaning(const struct rbac_binding *a, const struct rbac_binding *b)
{
	const int order = strcmp(a->namespace, b->namespace) ?: strcmp(a->name, b->name);

	return order ?: (strcmp(a->role_name, b->role_name) ?: a->to_cluster_role - b->to_cluster_role);
}

static int compare_bindings(const struct rbac_binding *const *a, const struct rbac_binding *const *b)
{
	return compare_meaning(*a, *b) ?: ((*a)->index < (*b)->index ? -1 : 1);
}

static int compare_subjects(const struct rbac_subject *const *a, const struct rbac_subject *const *b)
{
	return strcmp((*a)->title, (*b)->title);
}

/* Bindings come in order, so a subject that is named twice finds this binding at the end of its own. */
static int link_binding(const struct rbac *rbac, struct rbac_binding *binding)
{
	size_t kept = 0;

	binding->role =
		rbac_model_role(rbac, binding->to_cluster_role ? "" : binding->namespace, binding->role_name);
	LIST_EACH (subject, &binding->subjects) {
		struct rbac_subject *holder = (struct rbac_subject *)*subject;
		struct rbac_bindings *held = &holder->bindings;

		if (!*binding->namespace && text_equal(binding->role_name, "cluster-admin"))
			holder->is_cluster_admin = true;
		if (held->count && compare_meaning(held->items[held->count - 1], binding) == 0)
			continue;
		TRY(LIST_PUSH(held, binding));
		binding->subjects.items[kept++] = *subject;
	}
	binding->subjects.count = kept;
	return 0;
}

int rbac_finish(struct rbac *rbac)
{
	if (rbac->source == RBAC_FROM_FILES)
		TRY(rbac_stock_add(rbac));
	TRY(rbac_aggregate(rbac));
	LIST_SORT(&rbac->bindings, compare_bindings);
	LIST_SORT(&rbac->subjects, compare_subjects);
	LIST_EACH (binding, &rbac->bindings)
		TRY(link_binding(rbac, (struct rbac_binding *)*binding));
	return 0;
}

enum rbac_source rbac_source(const struct rbac *rbac)
{
	return rbac->source;
}

size_t rbac_role_count(const struct rbac *rbac)
{
	return rbac->roles.count;
}

const struct rbac_bindings *rbac_bindings(const struct rbac *rbac)
{
	return &rbac->bindings;
}

struct rbac_bindings rbac_bindings_in(const struct rbac_bindings *bindings, const char *namespace)
{
	const size_t first =
		LIST_FIRST_NOT_BELOW(bindings, binding, strcmp((*binding)->namespace, namespace) < 0);
	size_t end = first;

	while (end < bindings->count && text_equal(bindings->items[end]->namespace, namespace))
		end++;
	return (struct rbac_bindings){.items = end > first ? bindings->items + first : NULL,
				      .count = end - first};
}

const struct rbac_subjects *rbac_subjects(const struct rbac *rbac)
{
	return &rbac->subjects;
}

const struct rbac_role *rbac_find_role(const struct rbac *rbac, const char *namespace, const char *name)
{
	return rbac_model_role(rbac, namespace, name);
}

const struct rbac_subject *rbac_find_user(const struct rbac *rbac, const char *name)
{
	return MAP_FIND(&rbac->users, name, struct rbac_subject, entry);
}

const struct rbac_subject *rbac_find_group(const struct rbac *rbac, const char *name)
{
	return MAP_FIND(&rbac->groups, name, struct rbac_subject, entry);
}
