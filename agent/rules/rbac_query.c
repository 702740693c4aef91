/* The authorizer: requests against rules. */
#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "rules/rbac.h"

static bool has_word_or_star(const char *const *words, const char *word)
{
	return words_contain(words, "*") || words_contain(words, word ?: "");
}

static bool resource_matches(const char *pattern, const char *resource, const char *subresource)
{
	if (strcmp(pattern, "*") == 0)
		return true;
	if (!*subresource)
		return strcmp(pattern, resource) == 0;

	const char *rest = text_after(pattern, "*/");

	if (!rest && (rest = text_after(pattern, resource)))
		rest = text_after(rest, "/");
	return rest && strcmp(rest, subresource) == 0;
}

static bool url_matches(const char *pattern, const char *url)
{
	size_t length = strlen(pattern);

	if (!text_ends_with(pattern, "*"))
		return strcmp(pattern, url) == 0;
	while (length && pattern[length - 1] == '*')
		length--;
	return strncmp(pattern, url, length) == 0;
}

bool rbac_rule_allows(const struct rbac_rule *rule, const struct rbac_request *request)
{
	if (request->url) {
		for (const char *const *url = rule->urls; *url; url++)
			if (url_matches(*url, request->url))
				return has_word_or_star(rule->verbs, request->verb);
		return false;
	}
	if (!has_word_or_star(rule->groups, request->group) ||
	    (*rule->names && !words_contain(rule->names, request->name ?: "")))
		return false;
	for (const char *const *resource = rule->resources; *resource; resource++)
		if (resource_matches(*resource, request->resource ?: "", request->subresource ?: ""))
			return has_word_or_star(rule->verbs, request->verb);
	return false;
}

const struct rbac_rule *rbac_role_allows(const struct rbac_role *role, const struct rbac_request *request)
{
	LIST_EACH (rule, &role->rules)
		if (rbac_rule_allows(*rule, request))
			return *rule;
	return NULL;
}

struct role_answer {
	bool known;
	const struct rbac_rule *rule;
};

/* One question put to many bindings. */
struct search {
	const struct rbac *rbac;
	/* NULL asks for every rule. */
	const struct rbac_request *request;
	/* NULL asks for every subject. */
	const struct rbac_subject *subject;
	struct rbac_grants *grants;
	/* Optional, by role: every team binds `edit`, and every operator adds rules to it. */
	struct role_answer *answers;
};

static const struct rbac_rule *ask_role(const struct search *search, const struct rbac_role *role)
{
	struct role_answer *answer =
		search->answers ? &search->answers[role->index] : &(struct role_answer){0};

	if (!answer->known)
		*answer = (struct role_answer){true, rbac_role_allows(role, search->request)};
	return answer->rule;
}

static int grant_to_subjects(const struct search *search, const struct rbac_binding *binding,
			     const struct rbac_rule *rule)
{
	if (search->subject)
		return LIST_PUSH(search->grants, (struct rbac_grant){search->subject, binding, rule});
	LIST_EACH (subject, &binding->subjects)
		TRY(LIST_PUSH(search->grants, (struct rbac_grant){*subject, binding, rule}));
	return 0;
}

static int search_binding(const struct search *search, const struct rbac_binding *binding)
{
	if (!binding->role)
		return rbac_source(search->rbac) == RBAC_FROM_FILES ? grant_to_subjects(search, binding, NULL)
								    : 0;
	if (search->request) {
		const struct rbac_rule *rule = ask_role(search, binding->role);

		return rule ? grant_to_subjects(search, binding, rule) : 0;
	}
	LIST_EACH (rule, &binding->role->rules)
		if (!*(*rule)->urls || !*binding->namespace)
			TRY(grant_to_subjects(search, binding, *rule));
	return 0;
}

static int search_bindings(const struct search *search, struct rbac_bindings bindings)
{
	LIST_EACH (binding, &bindings)
		TRY(search_binding(search, *binding));
	return 0;
}

static int search_namespace(const struct search *search, const struct rbac_bindings *bindings,
			    const char *namespace)
{
	TRY(search_bindings(search, rbac_bindings_in(bindings, "")));
	if (!namespace || !*namespace || (search->request && search->request->url))
		return 0;
	return search_bindings(search, rbac_bindings_in(bindings, namespace));
}

static int search_identity(struct search search, const struct rbac_identity *identity, const char *namespace)
{
	if (identity->user && (search.subject = rbac_find_user(search.rbac, identity->user)))
		TRY(search_namespace(&search, &search.subject->bindings, namespace));
	LIST_EACH (group, &identity->groups)
		if ((search.subject = rbac_find_group(search.rbac, *group)))
			TRY(search_namespace(&search, &search.subject->bindings, namespace));
	return 0;
}

int rbac_can(const struct rbac *rbac, const struct rbac_identity *identity,
	     const struct rbac_request *request, struct rbac_grants *grants)
{
	return search_identity((struct search){rbac, request, .grants = grants}, identity,
			       request->namespace);
}

int rbac_list(const struct rbac *rbac, const struct rbac_identity *identity, const char *namespace,
	      struct rbac_grants *grants)
{
	return search_identity((struct search){rbac, .grants = grants}, identity, namespace);
}

int rbac_who_can(const struct rbac *rbac, const struct rbac_request *request, struct rbac_grants *grants)
{
	return search_namespace(&(struct search){rbac, request, .grants = grants}, rbac_bindings(rbac),
				request->namespace);
}

int rbac_who_can_anywhere(const struct rbac *rbac, const struct rbac_request *request,
			  struct rbac_grants *grants)
{
	CLEANUP(free) struct role_answer *answers = calloc(rbac_role_count(rbac) + 1, sizeof(*answers));
	const struct search search = {rbac, request, .grants = grants, .answers = answers};

	if (!answers)
		return error_no_memory();
	return request->url ? search_namespace(&search, rbac_bindings(rbac), "")
			    : search_bindings(&search, *rbac_bindings(rbac));
}

static int join_group(struct rbac_identity *identity, const char *group)
{
	return strings_contain(&identity->groups, group) ? 0 : strings_add(&identity->groups, group);
}

int rbac_identity_complete(struct rbac_identity *identity)
{
	const char *account = text_after(identity->user ?: "", RBAC_ACCOUNT_PREFIX);

	if (account && strchr(account, ':')) {
		CLEANUP(free)
		char *group = text_format(RBAC_ACCOUNTS_GROUP ":%.*s", (int)strcspn(account, ":"), account);

		TRY(join_group(identity, RBAC_ACCOUNTS_GROUP));
		TRY(group ? join_group(identity, group) : error_no_memory());
	}
	if (text_equal(identity->user, "system:anonymous") ||
	    strings_contain(&identity->groups, "system:unauthenticated"))
		return join_group(identity, "system:unauthenticated");
	return join_group(identity, "system:authenticated");
}

bool rbac_identity_is_master(const struct rbac_identity *identity)
{
	return strings_contain(&identity->groups, "system:masters");
}

void rbac_identity_done(struct rbac_identity *identity)
{
	strings_done(&identity->groups);
}
