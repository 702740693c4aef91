#include "model/policy.h"

#include <fnmatch.h>

#include "base/text.h"

bool policy_pattern_matches(const char *pattern, const char *text)
{
	/* The parser lets no other wildcard into a pattern. */
	return !pattern || fnmatch(pattern, text, 0) == 0;
}

/* While the service account is unknown, a rule that names one matches only if `in_doubt`. */
static const struct policy_rule *find_rule(const struct policy_rules *rules,
					   const struct policy_subject *subject, bool in_doubt)
{
	LIST_EACH (rule, rules) {
		if (!policy_pattern_matches(rule->namespace, subject->namespace) ||
		    !policy_pattern_matches(rule->pod, subject->pod))
			continue;
		if (subject->service_account
			    ? policy_pattern_matches(rule->service_account, subject->service_account)
			    : !rule->service_account || in_doubt)
			return rule;
	}
	return NULL;
}

static bool is_observed(const struct policy *policy, const char *namespace)
{
	LIST_EACH (pattern, &policy->observe)
		if (policy_pattern_matches(*pattern, namespace))
			return true;
	return policy->mode != POLICY_ENFORCE;
}

struct policy_decision policy_decide(const struct policy *policy, const struct policy_subject *subject)
{
	const struct policy_rule *barring = find_rule(&policy->never_exempt, subject, true);
	const struct policy_rule *admitting = barring ? NULL : find_rule(&policy->exempt, subject, false);

	if (admitting)
		return (struct policy_decision){VERDICT_EXEMPT, admitting};
	return (struct policy_decision){
		is_observed(policy, subject->namespace) ? VERDICT_OBSERVED : VERDICT_GUARDED, barring};
}

static bool covers_namespace(const struct policy_rules *rules, const char *namespace, bool wholly)
{
	LIST_EACH (rule, rules)
		if (policy_pattern_matches(rule->namespace, namespace) &&
		    (!wholly || (!rule->pod && !rule->service_account)))
			return true;
	return false;
}

bool policy_may_exempt_in(const struct policy *policy, const char *namespace)
{
	return covers_namespace(&policy->exempt, namespace, false) &&
	       !covers_namespace(&policy->never_exempt, namespace, true);
}

bool policy_exempts_namespace(const struct policy *policy, const char *namespace)
{
	return covers_namespace(&policy->exempt, namespace, true) &&
	       !covers_namespace(&policy->never_exempt, namespace, true);
}

const char *policy_rule_format(const struct policy_rule *rule, char text[POLICY_RULE_TEXT_SIZE])
{
	snprintf(text, POLICY_RULE_TEXT_SIZE, "namespace %s%s%s%s%s", rule->namespace ?: "*",
		 rule->service_account ? ", service account " : "", rule->service_account ?: "",
		 rule->pod ? ", pod " : "", rule->pod ?: "");
	return text;
}

const char *policy_mode_name(enum policy_mode mode)
{
	static const char *const names[] = {
		[POLICY_ENFORCE] = "enforce", [POLICY_OBSERVE] = "observe", [POLICY_DISABLED] = "disabled"};

	return names[mode];
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_GUARDED] = "guarded", [VERDICT_OBSERVED] = "observed", [VERDICT_EXEMPT] = "exempt"};

	return names[verdict];
}

static void rules_done(struct policy_rules *rules)
{
	LIST_EACH (rule, rules) {
		free(rule->namespace);
		free(rule->service_account);
		free(rule->pod);
		free(rule->reason);
	}
	LIST_DONE(rules);
}

void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	strings_done(&policy->observe);
	rules_done(&policy->exempt);
	rules_done(&policy->never_exempt);
	free(policy);
}
