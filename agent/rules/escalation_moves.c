#include "rules/escalation_moves.h"

#include <string.h>

#include "base/text.h"
#include "rules/phrase.h"

#define SYSTEM_NAMESPACE "kube-system"
#define CERTIFICATES "certificates.k8s.io"

struct role_powers {
	struct powers powers;
	size_t attempts;
	bool known;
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

static bool allowed_by_any(struct rbac_bindings bindings, const struct rbac_request *request)
{
	LIST_EACH (binding, &bindings)
		if ((*binding)->role && rbac_role_allows((*binding)->role, request))
			return true;
	return false;
}

static bool subject_may(const struct rbac_subject *subject, const struct rbac_request *request)
{
	return subject &&
	       (allowed_by_any(rbac_bindings_in(&subject->bindings, ""), request) ||
		(request->namespace &&
		 allowed_by_any(rbac_bindings_in(&subject->bindings, request->namespace), request)));
}

/* For the ways that take two rights, which may come by different bindings. */
static bool also_may(const struct attempt *attempt, struct rbac_request request)
{
	const struct rbac *rbac = attempt->cluster->rbac;
	const struct rbac_subject *subject = attempt->holding->subject;

	if (rbac_role_allows(attempt->holding->role, &request) || subject_may(subject, &request) ||
	    subject_may(rbac_find_group(rbac, "system:authenticated"), &request))
		return true;
	return subject && subject->kind == RBAC_SERVICE_ACCOUNT &&
	       (subject_may(rbac_find_group(rbac, RBAC_ACCOUNTS_GROUP), &request) ||
		subject_may(rbac_find_group(rbac, PHRASE(RBAC_ACCOUNTS_GROUP ":%s", subject->namespace)),
			    &request));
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
	static const char *const verbs[] = {"get", "list", "watch"};

	EACH (verb, verbs)
		if (also_may(attempt,
			     (struct rbac_request){*verb, attempt->namespace, .resource = "secrets"}))
			return become_account(attempt);
	return 0;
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
	static const char *const signers[] = {"kubernetes.io/*", "kubernetes.io/kube-apiserver-client",
					      "kubernetes.io/kube-apiserver-client-kubelet"};

	if (!also_may(attempt, (struct rbac_request){"create", NULL, CERTIFICATES,
						     .resource = "certificatesigningrequests"}))
		return 0;
	EACH (signer, signers)
		if (also_may(attempt, (struct rbac_request){"approve", NULL, CERTIFICATES, "signers",
							    .name = *signer}))
			return reach(attempt, OUT_CERTIFICATE);
	return 0;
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
