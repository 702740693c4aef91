#include <ctype.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "base/words.h"
#include "rules/aws_auth_judging.h"
#include "rules/phrase.h"

#define EC2_USERNAME "system:node:{{EC2PrivateDNSName}}"
#define SESSION_USERNAME "system:node:{{SessionName}}"

enum use { USE_EC2, USE_FARGATE, USE_SESSION, USE_REQUIRED, USE_COUNT };

enum { MOST_GROUPS = 3 };

/* What a working entry has, for each use of a role. */
static const struct need {
	const char *what;
	/* Any one of the usernames, and all of the groups. */
	const char *usernames[3], *groups[MOST_GROUPS + 1];
} needs[USE_COUNT] = {
	[USE_EC2] = {"node role", {EC2_USERNAME}, {"system:bootstrappers", "system:nodes"}},
	[USE_FARGATE] = {"Fargate role",
			 {SESSION_USERNAME},
			 {"system:bootstrappers", "system:nodes", "system:node-proxier"}},
	/* Hybrid nodes, or a slip that an edit may repair: the map alone cannot tell. */
	[USE_SESSION] = {"node role",
			 {SESSION_USERNAME, EC2_USERNAME},
			 {"system:bootstrappers", "system:nodes"}},
	[USE_REQUIRED] = {"required role or user", {NULL}, {NULL}},
};

struct role {
	struct map_entry link;
	const char *arn;
	char account[AWS_ACCOUNT_SIZE];
	/* Why it needs an entry, for each use that it has; else NULL. */
	const char *reasons[USE_COUNT];
	bool has_access_entry;
	/* Whether nodes hold it, as far as AWS and each map tell. */
	bool was_for_nodes, is_for_nodes;
};

struct roles {
	struct arena arena;
	struct map by_arn;
};

static void roles_done(struct roles *roles)
{
	map_done(&roles->by_arn);
	arena_done(&roles->arena);
}

/* Returns 1 with the role, which is added if it is new, or 0 for text that names none. */
static int find_role(struct roles *roles, const char *arn, struct role **found)
{
	struct aws_caller caller;
	char key[sizeof(caller.arn)];

	if (!aws_caller_parse(arn, &caller))
		return 0;
	for (size_t i = 0; (key[i] = (char)tolower((unsigned char)caller.arn[i])); i++)
		continue;
	if ((*found = MAP_FIND(&roles->by_arn, key, struct role, link)))
		return 1;

	struct role *role = *found = ARENA_NEW(&roles->arena, struct role);
	const char *kept_key = arena_copy(&roles->arena, key);

	if (!role || !kept_key || !(role->arn = arena_copy(&roles->arena, caller.arn)))
		return error_no_memory();
	TEXT_COPY(role->account, caller.account);
	TRY(map_add(&roles->by_arn, &role->link, kept_key));
	return 1;
}

static int note_use(struct roles *roles, const char *arn, enum use use, const char *reason)
{
	struct role *role;

	if (!TRY(find_role(roles, arn, &role)))
		return 0;
	role->reasons[use] = role->reasons[use] ?: reason;
	if (use != USE_REQUIRED)
		role->was_for_nodes = role->is_for_nodes = true;
	return 0;
}

static int note_cluster(struct roles *roles, const struct aws_cluster *cluster)
{
	struct role *role;

	LIST_EACH (arn, &cluster->node_roles)
		TRY(note_use(roles, *arn, USE_EC2, "AWS lists a node group or an instance with it"));
	LIST_EACH (arn, &cluster->fargate_roles)
		TRY(note_use(roles, *arn, USE_FARGATE, "AWS lists a Fargate profile with it"));
	LIST_EACH (arn, &cluster->access_entries)
		if (cluster->mode != AWS_MODE_CONFIG_MAP && TRY(find_role(roles, *arn, &role)))
			role->has_access_entry = true;
	return 0;
}

static enum use guess_use(const struct aws_auth_entry *entry)
{
	if (!text_equal(entry->username, SESSION_USERNAME))
		return USE_EC2;
	return words_in_json(entry->groups, "system:node-proxier") ? USE_FARGATE : USE_SESSION;
}

static int note_old_entry(struct roles *roles, const struct aws_cluster *cluster,
			  const struct aws_auth_entry *entry)
{
	const enum use use = guess_use(entry);
	struct role *role;

	if (!TRY(find_role(roles, entry->arn, &role)))
		return 0;
	role->was_for_nodes = true;
	if (role->is_for_nodes)
		return 0;
	/* AWS lists no hybrid nodes. */
	if (!cluster || use == USE_SESSION)
		return note_use(roles, entry->arn, use,
				"the stored map has it; to retire it, add it to awsAuth.rejectedRoles");

	const struct aws_auth_entry *known = aws_auth_find(&cluster->map, entry->arn);

	if (known && aws_auth_is_for_nodes(known))
		return 0;
	return note_use(roles, entry->arn, use,
			"it was mapped after AWS last answered; if it is unused, try again shortly");
}

static int collect_roles(const struct aws_judging *work, struct roles *roles)
{
	struct role *role;

	if (work->edit->cluster)
		TRY(note_cluster(roles, work->edit->cluster));
	/* Last first: of two entries for a role, that one is in effect. */
	for (size_t i = work->before.entries.count; i-- > 0;)
		if (aws_auth_is_for_nodes(&work->before.entries.items[i]))
			TRY(note_old_entry(roles, work->edit->cluster, &work->before.entries.items[i]));
	LIST_EACH (entry, &work->after.entries)
		if (aws_auth_is_for_nodes(entry) && TRY(find_role(roles, entry->arn, &role)))
			role->is_for_nodes = true;
	LIST_EACH (caller, &work->edit->policy->required)
		TRY(note_use(roles, caller->arn, USE_REQUIRED, "it is in awsAuth.requiredRoles"));
	return 0;
}

/* Part by part, so that an entry which is already short of one may not lose another. */
static void list_losses(const struct need *need, const struct aws_auth_entry *before,
			const struct aws_auth_entry *after, struct phrase *losses)
{
	if (!after) {
		phrase_append(losses, "its entry");
		return;
	}
	if (words_contain(need->usernames, before->username) &&
	    !words_contain(need->usernames, after->username))
		phrase_append(losses, "the username %s", before->username);
	for (const char *const *group = need->groups; *group; group++)
		if (words_in_json(before->groups, *group) && !words_in_json(after->groups, *group))
			phrase_append(losses, "%sthe group %s", *losses->text ? " and " : "", *group);
	if (!*need->groups && json_array_size(before->groups) > 0 && json_array_size(after->groups) == 0)
		phrase_append(losses, "all of its groups");
}

static int judge_use(const struct aws_judging *work, const struct role *role, enum use use)
{
	const struct aws_auth_entry *before = aws_auth_find(&work->before, role->arn);
	const struct aws_auth_entry *after = aws_auth_find(&work->after, role->arn);
	const char *what = needs[use].what, *reason = role->reasons[use];
	struct phrase losses = {""};

	if (before)
		list_losses(&needs[use], before, after, &losses);
	else if (after || (use == USE_REQUIRED && TRY(aws_auth_has_account(&work->after, role->account))))
		return 0;
	else if (use == USE_REQUIRED && TRY(aws_auth_has_account(&work->before, role->account)))
		phrase_append(&losses, "its account in mapAccounts");
	else
		return strings_add(&work->verdict->warnings,
				   PHRASE("The %s %s has no entry (%s)", what, role->arn, reason));
	return *losses.text
		       ? strings_add(&work->verdict->refusals, PHRASE("The %s %s would lose %s (%s)", what,
								      role->arn, losses.text, reason))
		       : 0;
}

static int judge_groups(const struct aws_judging *work, const struct role *role)
{
	const struct aws_auth_entry *before =
		role->was_for_nodes ? aws_auth_find(&work->before, role->arn) : NULL;
	const struct aws_auth_entry *after = aws_auth_find(&work->after, role->arn);
	CLEANUP(json_decref) json_t *held = json_object();
	struct phrase gains = {""};
	const json_t *group;
	size_t index;

	json_array_foreach (before ? before->groups : NULL, index, group)
		if (json_object_set_nocheck(held, json_string_value(group) ?: "", json_true()) < 0)
			return error_no_memory();
	json_array_foreach (after ? after->groups : NULL, index, group) {
		const char *name = json_string_value(group);

		if (name && !aws_auth_is_node_group(name) && !json_object_get(held, name))
			phrase_append(&gains, "%s%s", *gains.text ? ", " : "", name);
	}
	return *gains.text ? strings_add(&work->verdict->refusals,
					 PHRASE("The node role %s would have more than a node's groups: %s",
						role->arn, gains.text))
			   : 0;
}

int aws_auth_judge_needed(const struct aws_judging *work)
{
	CLEANUP_DONE(roles_done) struct roles roles = {0};

	TRY(collect_roles(work, &roles));
	MAP_EACH (role, &roles.by_arn, struct role, link) {
		if (role->is_for_nodes)
			TRY(judge_groups(work, role));
		if (role->has_access_entry || aws_callers_contain(&work->edit->policy->rejected, role->arn))
			continue;
		for (enum use use = 0; use < USE_COUNT; use++)
			if (role->reasons[use])
				TRY(judge_use(work, role, use));
	}
	return 0;
}
