/* What the controller manager does to a ClusterRole with an aggregationRule, taken to its fixed point: the
 * role ends up with the rules of every plain role that it reaches through selectors. */
#include <string.h>

#include "base/text.h"
#include "rules/rbac_model.h"
#include "rules/selector.h"

struct role_list LIST_OF(const struct rbac_role *);

/* The ClusterRoles that carry one "KEY=VALUE", so that a selector need not try them all. */
struct label_bearers {
	struct role_list roles;
	struct map_entry entry;
};

/* `pass` is the latest pass that met the rule or role, which saves clearing the table for each pass. */
struct mark {
	size_t pass;
	const struct rbac_rule *rule;
};

struct aggregation {
	struct rbac *rbac;
	struct arena arena;
	struct role_list cluster_roles, queue;
	struct map bearers;
	struct mark *role_marks, *rule_marks;
	/* By role: what it gathers from others. Applied at the end, since gathering reads the written rules.
	 */
	struct rbac_rules *gathered;
	size_t pass;
};

static void aggregation_done(struct aggregation *aggregation)
{
	MAP_EACH (bearers, &aggregation->bearers, struct label_bearers, entry)
		LIST_DONE(&bearers->roles);
	for (size_t i = 0; aggregation->gathered && i < aggregation->rbac->roles.count; i++)
		LIST_DONE(&aggregation->gathered[i]);
	map_done(&aggregation->bearers);
	LIST_DONE(&aggregation->cluster_roles);
	LIST_DONE(&aggregation->queue);
	arena_done(&aggregation->arena);
}

static bool first_meeting(const struct aggregation *aggregation, struct mark *mark)
{
	return TAKE_AND_SET(mark->pass, aggregation->pass) != aggregation->pass;
}

static struct label_bearers *find_bearers(struct aggregation *aggregation, const char *label,
					  const json_t *value)
{
	const char *key = arena_format(&aggregation->arena, "%s=%s", label, json_string_value(value) ?: "");
	struct label_bearers *bearers =
		key ? MAP_FIND(&aggregation->bearers, key, struct label_bearers, entry) : NULL;

	if (bearers || !key || !(bearers = ARENA_NEW(&aggregation->arena, struct label_bearers)))
		return bearers;
	return map_add(&aggregation->bearers, &bearers->entry, key) == 0 ? bearers : NULL;
}

static int compare_roles(const struct rbac_role *const *a, const struct rbac_role *const *b)
{
	return strcmp((*a)->name, (*b)->name);
}

static int index_labels(struct aggregation *aggregation)
{
	const json_t *value;
	const char *label;

	LIST_EACH (role, &aggregation->rbac->roles)
		if (!*(*role)->namespace)
			TRY(LIST_PUSH(&aggregation->cluster_roles, *role));
	LIST_SORT(&aggregation->cluster_roles, compare_roles);
	LIST_EACH (role, &aggregation->cluster_roles) {
		json_object_foreach ((*role)->labels, label, value) {
			struct label_bearers *bearers = find_bearers(aggregation, label, value);

			TRY(bearers ? LIST_PUSH(&bearers->roles, *role) : error_no_memory());
		}
	}
	return 0;
}

static int select_members(struct aggregation *aggregation, struct rbac_role *role, const json_t *selector)
{
	const struct role_list *candidates = &aggregation->cluster_roles;
	const json_t *value;
	const char *label;

	json_object_foreach (JSON_AT(selector, "matchLabels"), label, value) {
		const struct label_bearers *bearers = find_bearers(aggregation, label, value);

		if (!bearers)
			return error_no_memory();
		if (bearers->roles.count < candidates->count)
			candidates = &bearers->roles;
	}
	LIST_EACH (candidate, candidates) {
		if (*candidate == role || !selector_matches(selector, (*candidate)->labels) ||
		    !first_meeting(aggregation, &aggregation->role_marks[(*candidate)->index]))
			continue;
		TRY(LIST_PUSH(&role->members, (struct rbac_member){*candidate, selector}));
	}
	return 0;
}

static int find_members(struct aggregation *aggregation, struct rbac_role *role)
{
	const json_t *selector;
	size_t index;

	aggregation->pass++;
	json_array_foreach (role->selectors, index, selector)
		TRY(select_members(aggregation, role, selector));
	return 0;
}

/* With nothing to gather the controller writes no rules at all, so that the role's own stay. */
static bool is_overwritten(const struct rbac_role *role)
{
	LIST_EACH (member, &role->members)
		if (member->role->rules.count || member->role->members.count)
			return true;
	return false;
}

static int take_rules(struct aggregation *aggregation, const struct rbac_role *from, struct rbac_rules *into)
{
	LIST_EACH (rule, &from->rules) {
		struct mark *mark = &aggregation->rule_marks[(*rule)->meaning];

		if (first_meeting(aggregation, mark)) {
			mark->rule = *rule;
			TRY(LIST_PUSH(into, *rule));
		}
	}
	return 0;
}

static int gather(struct aggregation *aggregation, const struct rbac_role *role, struct rbac_rules *rules)
{
	aggregation->pass++;
	aggregation->queue.count = 0;
	first_meeting(aggregation, &aggregation->role_marks[role->index]);
	TRY(LIST_PUSH(&aggregation->queue, role));
	for (size_t i = 0; i < aggregation->queue.count; i++) {
		const struct rbac_role *reached = aggregation->queue.items[i];

		if (!is_overwritten(reached))
			TRY(take_rules(aggregation, reached, rules));
		LIST_EACH (member, &reached->members)
			if (first_meeting(aggregation, &aggregation->role_marks[member->role->index]))
				TRY(LIST_PUSH(&aggregation->queue, member->role));
	}
	return rules->count ? 0 : take_rules(aggregation, role, rules);
}

/* The API server goes by the rules that it has stored. What was gathered only tells where each came from. */
static int keep_stored(const struct aggregation *aggregation, const struct rbac_role *role,
		       struct rbac_rules *rules)
{
	rules->count = 0;
	LIST_EACH (rule, &role->rules) {
		const struct mark *mark = &aggregation->rule_marks[(*rule)->meaning];

		TRY(LIST_PUSH(rules, mark->pass == aggregation->pass ? mark->rule : *rule));
	}
	return 0;
}

int rbac_aggregate(struct rbac *rbac)
{
	CLEANUP_DONE(aggregation_done) struct aggregation aggregation = {.rbac = rbac};

	aggregation.role_marks = arena_allocate(&aggregation.arena, rbac->roles.count * sizeof(struct mark));
	aggregation.rule_marks =
		arena_allocate(&aggregation.arena, rbac->meanings.count * sizeof(struct mark));
	aggregation.gathered =
		arena_allocate(&aggregation.arena, rbac->roles.count * sizeof(struct rbac_rules));
	if (!aggregation.role_marks || !aggregation.rule_marks || !aggregation.gathered)
		return error_no_memory();
	TRY(index_labels(&aggregation));
	LIST_EACH (role, &rbac->roles)
		TRY(find_members(&aggregation, *role));
	LIST_EACH (role, &rbac->roles) {
		struct rbac_rules *rules = &aggregation.gathered[(*role)->index];

		TRY(gather(&aggregation, *role, rules));
		if (rbac->source == RBAC_FROM_CLUSTER && (*role)->members.count)
			TRY(keep_stored(&aggregation, *role, rules));
	}
	LIST_EACH (role, &rbac->roles)
		aggregation.gathered[(*role)->index] =
			TAKE_AND_SET((*role)->rules, aggregation.gathered[(*role)->index]);
	return 0;
}
