#include "rules/escalation_moves.h"

#include <string.h>

#include "base/text.h"
#include "rules/phrase.h"

#define SYSTEM_NAMESPACE "kube-system"
#define CERTIFICATES "certificates.k8s.io"
#define CLIENT_SIGNER "kubernetes.io/kube-apiserver-client"

/* The second right of a way that takes two, which may come by another binding. */
enum companion { READS_SECRETS, REQUESTS_CERTIFICATES, APPROVES_CLIENTS, COMPANION_COUNT };

struct role_powers {
	struct powers powers;
	size_t attempts;
	bool known, companions_known, companions[COMPANION_COUNT];
};

/* One power of one holding, tried on one object. */
struct attempt {
	struct move_finder *finder;
	const struct escalation_cluster *cluster;
	const struct holding *holding;
	const struct power *power;
	/* "" stands for any. */
	const char *namespace, *name;
};

enum severity outcome_severity(enum outcome outcome)
{
	if (outcome >= OUT_EVERYTHING)
		return SEVERITY_CRITICAL;
	return outcome >= OUT_PRIVILEGED_POD ? SEVERITY_HIGH : SEVERITY_INFO;
}

static int reach_at(const struct attempt *attempt, enum outcome outcome, const char *namespace,
		    const char *name)
{
	return LIST_PUSH(&attempt->finder->moves, (struct move){attempt->power, outcome, namespace, name});
}

static int reach(const struct attempt *attempt, enum outcome outcome)
{
	return reach_at(attempt, outcome, attempt->namespace, attempt->name);
}

static bool covers(const char *wanted_or_any, const char *actual)
{
	return actual && (!*wanted_or_any || text_equal(wanted_or_any, actual));
}

static bool is_system(const struct attempt *attempt, const char *namespace)
{
	return text_equal(namespace, SYSTEM_NAMESPACE) ||
	       text_equal(namespace, attempt->cluster->agent_namespace);
}

static bool role_has(const struct attempt *attempt, const struct rbac_role *role, enum companion companion)
{
	static const struct {
		enum companion companion;
		struct rbac_request request;
	} proofs[] = {
		{READS_SECRETS, {"get", .resource = "secrets"}},
		{READS_SECRETS, {"list", .resource = "secrets"}},
		{READS_SECRETS, {"watch", .resource = "secrets"}},
		{REQUESTS_CERTIFICATES,
		 {"create", NULL, CERTIFICATES, .resource = "certificatesigningrequests"}},
		{APPROVES_CLIENTS, {"approve", NULL, CERTIFICATES, "signers", .name = "kubernetes.io/*"}},
		{APPROVES_CLIENTS, {"approve", NULL, CERTIFICATES, "signers", .name = CLIENT_SIGNER}},
		{APPROVES_CLIENTS,
		 {"approve", NULL, CERTIFICATES, "signers", .name = CLIENT_SIGNER "-kubelet"}},
	};
	struct role_powers *found = &attempt->finder->by_role[role->index];

	if (!TAKE_AND_SET(found->companions_known, true))
		EACH (proof, proofs)
			found->companions[proof->companion] |=
				rbac_role_allows(role, &proof->request) != NULL;
	return found->companions[companion];
}

static bool any_has(const struct attempt *attempt, struct rbac_bindings bindings, enum companion companion)
{
	LIST_EACH (binding, &bindings)
		if ((*binding)->role && role_has(attempt, (*binding)->role, companion))
			return true;
	return false;
}

/* Of the companions, only Secrets are in a namespace. */
static bool subject_has(const struct attempt *attempt, const struct rbac_subject *subject,
			enum companion companion)
{
	return subject &&
	       (any_has(attempt, rbac_bindings_in(&subject->bindings, ""), companion) ||
		(companion == READS_SECRETS &&
		 any_has(attempt, rbac_bindings_in(&subject->bindings, attempt->namespace), companion)));
}

static bool also_has(const struct attempt *attempt, enum companion companion)
{
	const struct rbac *rbac = attempt->cluster->rbac;
	const struct rbac_subject *subject = attempt->holding->subject;

	if (role_has(attempt, attempt->holding->role, companion) ||
	    subject_has(attempt, subject, companion) ||
	    subject_has(attempt, rbac_find_group(rbac, "system:authenticated"), companion))
		return true;
	return subject && subject->kind == RBAC_SERVICE_ACCOUNT &&
	       (subject_has(attempt, rbac_find_group(rbac, RBAC_ACCOUNTS_GROUP), companion) ||
		subject_has(attempt,
			    rbac_find_group(rbac, PHRASE(RBAC_ACCOUNTS_GROUP ":%s", subject->namespace)),
			    companion));
}

static int use_pod(const struct attempt *attempt)
{
	const struct escalation_cluster *cluster = attempt->cluster;
	const char *namespace = *attempt->namespace ? attempt->namespace : SYSTEM_NAMESPACE;

	if (policy_may_exempt_in(cluster->policy, namespace))
		return reach_at(attempt, OUT_EXEMPT_POD, namespace, attempt->name);
	if (is_system(attempt, namespace))
		return reach_at(attempt, OUT_SYSTEM_POD, namespace, attempt->name);
	if (attempt->power->way->effect != EFFECT_ENTER_POD &&
	    cluster->admission(cluster, namespace) == NAMESPACE_OPEN)
		TRY(reach(attempt, OUT_PRIVILEGED_POD));
	return reach(attempt, TO_NAMESPACE_ACCOUNTS);
}

static int become_account(const struct attempt *attempt)
{
	if (*attempt->name)
		return reach(attempt, *attempt->namespace ? TO_ACCOUNT : TO_NAMED_ACCOUNTS);
	return reach(attempt, *attempt->namespace ? TO_NAMESPACE_ACCOUNTS : OUT_ALL_ACCOUNTS);
}

/* The controller manager fills a Secret of the token type with a token of whichever account it names. */
static int make_token_secret(const struct attempt *attempt)
{
	return also_has(attempt, READS_SECRETS) ? become_account(attempt) : 0;
}

static int read_secrets(const struct attempt *attempt)
{
	if (*attempt->name)
		return 0;
	if (!*attempt->namespace)
		return reach(attempt, OUT_ALL_SECRETS);
	if (is_system(attempt, attempt->namespace) ||
	    policy_exempts_namespace(attempt->cluster->policy, attempt->namespace))
		return reach(attempt, OUT_SYSTEM_SECRETS);
	return 0;
}

static int edit_config_map(const struct attempt *attempt)
{
	const char *namespace = attempt->cluster->agent_namespace ?: SYSTEM_NAMESPACE;
	const char *name = attempt->cluster->policy_name ?: "podfence";

	if (covers(attempt->namespace, namespace) && covers(attempt->name, name))
		return reach_at(attempt, OUT_POLICY, namespace, name);
	if (covers(attempt->namespace, SYSTEM_NAMESPACE) && covers(attempt->name, "aws-auth"))
		return reach_at(attempt, OUT_AWS_AUTH, SYSTEM_NAMESPACE, "aws-auth");
	return 0;
}

/* Files need not define every namespace, so only a cluster shows that an exact name is still free. */
static int create_namespace(const struct attempt *attempt)
{
	const struct escalation_cluster *cluster = attempt->cluster;

	LIST_EACH (rule, &cluster->policy->exempt) {
		const char *pattern = rule->namespace ?: "*";
		const bool is_free =
			strchr(pattern, '*') ||
			(rbac_source(cluster->rbac) == RBAC_FROM_CLUSTER && !is_system(attempt, pattern) &&
			 cluster->admission(cluster, pattern) == NAMESPACE_ABSENT);

		if (is_free && policy_may_exempt_in(cluster->policy, pattern))
			return reach_at(attempt, OUT_NEW_NAMESPACE, "", pattern);
	}
	return 0;
}

static int relabel(const struct attempt *attempt)
{
	if (!*attempt->namespace)
		return reach_at(attempt, OUT_LABELS, attempt->name, "");
	return covers(attempt->name, attempt->namespace)
		       ? reach_at(attempt, OUT_LABELS, attempt->namespace, "")
		       : 0;
}

static int take_any_right(const struct attempt *attempt)
{
	return reach(attempt, *attempt->namespace ? OUT_NAMESPACE_RIGHTS : OUT_ALL_RIGHTS);
}

static int bind_cluster_role(const struct attempt *attempt)
{
	return *attempt->name ? reach(attempt, TO_CLUSTER_ROLE) : take_any_right(attempt);
}

static int bind_role(const struct attempt *attempt)
{
	if (!*attempt->name)
		return reach(attempt, OUT_NAMESPACE_ROLES);
	return reach_at(attempt, TO_ROLE, *attempt->namespace ? attempt->namespace : SYSTEM_NAMESPACE,
			attempt->name);
}

static int impersonate(const struct attempt *attempt)
{
	if (!*attempt->name)
		return reach(attempt, OUT_ANYONE);
	if (attempt->power->way->effect == EFFECT_BECOME_GROUP)
		return reach(attempt, TO_GROUP);
	/* That kind of name is checked against `serviceaccounts`, not `users`. */
	return text_after(attempt->name, RBAC_ACCOUNT_PREFIX) ? 0 : reach(attempt, TO_USER);
}

static int issue_certificate(const struct attempt *attempt)
{
	return also_has(attempt, REQUESTS_CERTIFICATES) && also_has(attempt, APPROVES_CLIENTS)
		       ? reach(attempt, OUT_CERTIFICATE)
		       : 0;
}

static int try_power(const struct attempt *attempt)
{
	/* Without `decide`, the outcome is always the same. */
	static const struct {
		int (*decide)(const struct attempt *attempt);
		enum outcome outcome;
	} effects[EFFECT_COUNT] = {
		[EFFECT_EVERYTHING] = {.outcome = OUT_EVERYTHING},
		[EFFECT_RUN_POD] = {.decide = use_pod},
		[EFFECT_EXTEND_POD] = {.decide = use_pod},
		[EFFECT_ENTER_POD] = {.decide = use_pod},
		[EFFECT_BECOME_ACCOUNT] = {.decide = become_account},
		[EFFECT_TOKEN_SECRET] = {.decide = make_token_secret},
		[EFFECT_READ_SECRETS] = {.decide = read_secrets},
		[EFFECT_EDIT_CONFIG_MAP] = {.decide = edit_config_map},
		[EFFECT_CREATE_NAMESPACE] = {.decide = create_namespace},
		[EFFECT_RELABEL] = {.decide = relabel},
		[EFFECT_BIND_CLUSTER_ROLE] = {.decide = bind_cluster_role},
		[EFFECT_BIND_ROLE] = {.decide = bind_role},
		[EFFECT_ESCALATE_CLUSTER_ROLE] = {.decide = take_any_right},
		[EFFECT_ESCALATE_ROLE] = {.decide = take_any_right},
		[EFFECT_BECOME_USER] = {.decide = impersonate},
		[EFFECT_BECOME_GROUP] = {.decide = impersonate},
		[EFFECT_CERTIFICATE] = {.decide = issue_certificate},
		[EFFECT_KUBELET] = {.outcome = OUT_KUBELET},
		[EFFECT_HOST_VOLUME] = {.outcome = OUT_HOST_VOLUME},
		[EFFECT_MUTATE] = {.outcome = OUT_MUTATE},
		[EFFECT_VALIDATE] = {.outcome = OUT_VALIDATE},
	};
	const enum effect effect = attempt->power->way->effect;

	return effects[effect].decide ? effects[effect].decide(attempt)
				      : reach(attempt, effects[effect].outcome);
}

int move_finder_weigh(struct move_finder *finder, const struct rbac_role *role, size_t *attempts)
{
	if (!finder->by_role)
		finder->by_role = calloc(rbac_role_count(finder->cluster->rbac), sizeof(*finder->by_role));
	if (!finder->by_role)
		return error_no_memory();

	struct role_powers *found = &finder->by_role[role->index];

	if (!TAKE_AND_SET(found->known, true)) {
		TRY(powers_of_role(role, &found->powers));
		LIST_EACH (power, &found->powers) {
			found->attempts += !*power->rule->names;
			for (const char *const *name = power->rule->names; *name; name++)
				found->attempts++;
		}
	}
	*attempts = found->attempts;
	return 0;
}

int move_finder_find(struct move_finder *finder, const struct holding *holding)
{
	TRY(move_finder_weigh(finder, holding->role, &(size_t){0}));
	finder->moves.count = 0;
	LIST_EACH (power, &finder->by_role[holding->role->index].powers) {
		struct attempt attempt = {finder, finder->cluster, holding, power, holding->namespace, ""};

		if (power->way->cluster_wide && *holding->namespace)
			continue;
		if (!*power->rule->names)
			TRY(try_power(&attempt));
		/* The empty name matches only requests that carry none. */
		for (const char *const *name = power->rule->names; (attempt.name = *name); name++)
			if (**name || power_needs_no_name(power))
				TRY(try_power(&attempt));
	}
	return 0;
}

void move_finder_done(struct move_finder *finder)
{
	for (size_t i = 0; finder->by_role && i < rbac_role_count(finder->cluster->rbac); i++)
		LIST_DONE(&finder->by_role[i].powers);
	free(TAKE(finder->by_role));
	LIST_DONE(&finder->moves);
}
