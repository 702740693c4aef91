#include "rules/secret_check.h"

#include <string.h>

#include "base/bisect.h"
#include "base/text.h"
#include "rules/label_index.h"
#include "rules/phrase.h"
#include "rules/rbac_text.h"

static const struct way {
	const char *resource, *object;
	bool writes, is_cluster_scoped;
} ways[] = {
	{"externalsecrets", "an ExternalSecret", false, false},
	{"clusterexternalsecrets", "a ClusterExternalSecret", false, true},
	{"pushsecrets", "a PushSecret", true, false},
	{"clusterpushsecrets", "a ClusterPushSecret", true, true},
};
static const char *const verbs[] = {"create", "update", "patch"};

struct power {
	struct rbac_grant grant;
	const struct way *way;
	const char *const *verb;
};

/* What one subject may do in one namespace, or with "" in all. Either power may be NULL. */
struct holder {
	const struct power *reads, *writes;
	const struct rbac_grant *grant;
};

struct reach {
	const struct inventory *inventory;
	const struct escalation_cluster *cluster;
	struct audit *audit;
	/* Both by namespace. */
	struct LIST_OF(struct power) powers;
	struct LIST_OF(struct holder) holders;
	struct rbac_grants grants;
	struct label_index labels;
	/* Of those in which someone may use a store. */
	bool has_undefined_namespaces;
	/* Some role names the operator's kinds, rather than granting them by a wildcard. */
	bool saw_operator_roles;
};

static void reach_done(struct reach *reach)
{
	LIST_DONE(&reach->powers);
	LIST_DONE(&reach->holders);
	LIST_DONE(&reach->grants);
	label_index_done(&reach->labels);
}

static bool is_operator(const struct inventory *inventory, const struct rbac_subject *subject)
{
	const struct inventory_namespace *namespace = inventory_find_namespace(inventory, subject->namespace);

	if (namespace)
		LIST_EACH (pod, &namespace->pods)
			if ((*pod)->powers.relay == RELAY_SECRETS_OPERATOR &&
			    text_equal((*pod)->facts.service_account, subject->name))
				return true;
	return false;
}

/* Whoever may do anything anywhere is rbac-escalation's to report. */
static bool is_noise(const struct reach *reach, const struct rbac_grant *grant)
{
	const struct rbac_request anything = {.verb = "*", .group = "*", .resource = "*"};

	return escalation_trusts(reach->cluster, grant->subject) ||
	       (!*grant->binding->namespace &&
		(rbac_rule_allows(grant->rule, &anything) || is_operator(reach->inventory, grant->subject)));
}

static int find_powers(struct reach *reach, const struct way *way, const char *const *verb)
{
	const struct rbac_request request = {
		.verb = *verb, .group = SECRETS_API_GROUP, .resource = way->resource};

	reach->grants.count = 0;
	TRY((way->is_cluster_scoped ? rbac_who_can : rbac_who_can_anywhere)(reach->inventory->rbac, &request,
									    &reach->grants));
	LIST_EACH (grant, &reach->grants) {
		if (!grant->rule)
			continue;
		reach->saw_operator_roles |= !text_equal(grant->rule->groups[0], "*");
		if (is_noise(reach, grant))
			continue;
		TRY(LIST_PUSH(&reach->powers, (struct power){*grant, way, verb}));
	}
	return 0;
}

static int compare_holders(const struct rbac_grant *a, const struct rbac_grant *b)
{
	return strcmp(a->binding->namespace, b->binding->namespace)
		       ?: strcmp(a->subject->title, b->subject->title);
}

static int compare_powers(const struct power *a, const struct power *b)
{
	return compare_holders(&a->grant, &b->grant) ?: (int)(a->way - b->way) ?: (int)(a->verb - b->verb) ?: strcmp(a->grant.binding->name, b->grant.binding->name);
}

static bool is_undefined(const struct inventory *inventory, const char *name)
{
	const struct inventory_namespace *namespace = inventory_find_namespace(inventory, name);

	return namespace && !namespace->object;
}

static int find_holders(struct reach *reach)
{
	struct holder *holder = NULL;

	EACH (way, ways)
		EACH (verb, verbs)
			TRY(find_powers(reach, way, verb));
	LIST_SORT(&reach->powers, compare_powers);
	LIST_EACH (power, &reach->powers) {
		if (!holder || compare_holders(holder->grant, &power->grant) != 0) {
			if (!(holder = LIST_ADD(&reach->holders)))
				return error_no_memory();
			holder->grant = &power->grant;
			reach->has_undefined_namespaces |=
				is_undefined(reach->inventory, power->grant.binding->namespace);
		}
		if (power->way->writes)
			holder->writes = holder->writes ?: power;
		else
			holder->reads = holder->reads ?: power;
	}
	return 0;
}

static int report(const struct reach *reach, const struct holder *holder, const struct secret_store *store,
		  bool is_shared)
{
	const struct power *first = holder->reads ?: holder->writes;
	const struct rbac_binding *binding = first->grant.binding;
	const struct rbac_subject *subject = first->grant.subject;
	const char *access = !holder->writes ? "read" : holder->reads ? "read and write" : "write";
	const struct finding finding = {
		.check = "secret-store-reach",
		.severity = is_shared ? SEVERITY_HIGH : SEVERITY_LOW,
		.kind = rbac_subject_kind(subject),
		.namespace = *subject->namespace ? subject->namespace : binding->namespace,
		.name = subject->name,
		.message = PHRASE("May %s any secret in the vault behind %s", access, store->title),
		.fix = !*binding->namespace
			       ? PHRASE("Take the subject out of %s", rbac_binding_text(binding, RBAC_TEXT))
		       : *store->namespace
			       ? "Give the store credentials of its own in place of the operator's"
			       : PHRASE("Keep the namespace out of the spec.conditions of %s, and give it a SecretStore with its own credentials",
					store->title),
		.file = binding->origin.file,
		.line = binding->origin.line,
		CHAIN({PHRASE("%s %s in %s", *first->verb, first->way->object,
			      *binding->namespace ? binding->namespace : "any namespace"),
		       rbac_grant_text(&first->grant, RBAC_TEXT), "a request to the secrets operator"},
		      {"name any key in the vault", PHRASE("%s admits the namespace", store->title),
		       PHRASE("%s access to the vault", access)}),
	};

	return findings_add(&reach->audit->findings, &finding);
}

static const char *namespace_of(const struct holder *holder)
{
	return holder->grant->binding->namespace;
}

static int report_in(const struct reach *reach, const char *namespace, const struct secret_store *store,
		     bool is_shared)
{
	const struct holder *holders = reach->holders.items;
	size_t i = LIST_FIRST_NOT_BELOW(&reach->holders, holder, strcmp(namespace_of(holder), namespace) < 0);

	for (; i < reach->holders.count && text_equal(namespace_of(&holders[i]), namespace); i++)
		TRY(report(reach, &holders[i], store, is_shared));
	return 0;
}

/* Sorted; a name may repeat. */
static int find_admitted(const struct reach *reach, const struct secret_store *store,
			 struct strings *admitted)
{
	LIST_EACH (name, &store->names)
		TRY(strings_add(admitted, *name));
	LIST_EACH (prefix, &store->label_prefixes) {
		const struct label_entries candidates = label_index_find(&reach->labels, *prefix);

		LIST_EACH (candidate, &candidates)
			if (TRY(secret_store_admits(store, candidate->namespace->name,
						    candidate->namespace->labels)) == ADMISSION_YES)
				TRY(strings_add(admitted, candidate->namespace->name));
	}
	strings_sort(admitted);
	if (!store->reads_labels || !reach->has_undefined_namespaces)
		return 0;
	return unexamined_add(
		&reach->audit->unexamined,
		(struct unexamined_subject){"ClusterSecretStore", "", store->name, store->origin, false},
		"whether it admits the namespaces whose labels are not known");
}

static int check_store(const struct reach *reach, const struct secret_store *store)
{
	CLEANUP_DONE(strings_done) struct strings admitted = {0};

	/* A namespace's own store, with its own credentials, is the way that it should be. */
	if (*store->namespace && !store->borrows_identity)
		return 0;
	TRY(find_admitted(reach, store, &admitted));

	const bool is_shared =
		(admitted.count && !text_equal(admitted.items[0], admitted.items[admitted.count - 1])) ||
		store->borrows_identity || TRY(secret_store_is_open(store));

	LIST_EACH (namespace, &admitted)
		TRY(report_in(reach, *namespace, store, is_shared));
	return admitted.count || is_shared ? report_in(reach, "", store, true) : 0;
}

int secret_check_reach(const struct inventory *inventory, const struct escalation_cluster *cluster,
		       struct audit *audit)
{
	CLEANUP_DONE(reach_done)
	struct reach reach = {.inventory = inventory, .cluster = cluster, .audit = audit};

	if (inventory->stores.count == 0)
		return 0;
	TRY(find_holders(&reach));
	TRY(label_index_build(&reach.labels, inventory));
	LIST_EACH (store, &inventory->stores)
		TRY(check_store(&reach, *store));
	if (reach.saw_operator_roles || inventory_is_live(inventory))
		return 0;
	return unexamined_add(
		&audit->unexamined, (struct unexamined_subject){.kind = "ExternalSecret"},
		"who may write one: no bound role in the input names the kind, and the operator's chart by default gives it to admin and edit");
}
