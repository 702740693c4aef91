#include "model/policy.h"

#include "checks.h"

static struct policy *parse(const char *text)
{
	struct policy *policy = NULL;

	assert_ok(policy_parse("policy.yaml", text, strlen(text), &policy));
	return policy;
}

static enum verdict verdict_of(const struct policy *policy, const char *namespace, const char *pod,
			       const char *account)
{
	return policy_decide(policy, &(struct policy_subject){namespace, pod, account}).verdict;
}

static void by_default_only_kube_system_is_exempt_and_not_its_relays(void **state)
{
	CLEANUP(policy_free) struct policy *policy = parse("# nothing yet\n---\n");

	(void)state;
	assert_int_equal(policy->mode, POLICY_ENFORCE);
	assert_int_equal(verdict_of(policy, "kube-system", "coredns", NULL), VERDICT_EXEMPT);
	assert_int_equal(verdict_of(policy, "kube-system", "ztunnel-abc", NULL), VERDICT_GUARDED);
	assert_int_equal(verdict_of(policy, "kube-system2", "coredns", NULL), VERDICT_GUARDED);
	assert_int_equal(verdict_of(policy, "default", "kube-system", "kube-system"), VERDICT_GUARDED);
}

static void an_unknown_service_account_is_never_given_the_benefit_of_the_doubt(void **state)
{
	CLEANUP(policy_free)
	struct policy *policy =
		parse("exempt:\n"
		      "- {namespace: datadog, serviceAccount: agent}\n"
		      "- namespace: gke-managed-*\n"
		      "neverExempt: [{namespace: gke-managed-edge, serviceAccount: relay}]\n");

	(void)state;
	assert_int_equal(verdict_of(policy, "datadog", "x", "agent"), VERDICT_EXEMPT);
	assert_int_equal(verdict_of(policy, "datadog", "x", "default"), VERDICT_GUARDED);
	assert_int_equal(verdict_of(policy, "datadog", "x", NULL), VERDICT_GUARDED);
	assert_int_equal(verdict_of(policy, "gke-managed-cim", "x", NULL), VERDICT_EXEMPT);
	assert_int_equal(verdict_of(policy, "gke-managed-edge", "x", NULL), VERDICT_GUARDED);
	assert_int_equal(verdict_of(policy, "gke-managed-edge", "x", "relay"), VERDICT_GUARDED);
	assert_int_equal(verdict_of(policy, "gke-managed-edge", "x", "other"), VERDICT_EXEMPT);
	assert_true(policy_may_exempt_in(policy, "datadog"));
	assert_false(policy_exempts_namespace(policy, "datadog"));
	assert_false(policy_may_exempt_in(policy, "kube-system"));
}

static void observation_yields_to_an_exemption(void **state)
{
	CLEANUP(policy_free) struct policy *some = parse("observe: [team-*, kube-system]");
	CLEANUP(policy_free) struct policy *all = parse("mode: observe");

	(void)state;
	assert_int_equal(verdict_of(some, "team-a", "x", NULL), VERDICT_OBSERVED);
	assert_int_equal(verdict_of(some, "other", "x", NULL), VERDICT_GUARDED);
	assert_int_equal(verdict_of(some, "kube-system", "x", NULL), VERDICT_EXEMPT);
	assert_int_equal(verdict_of(all, "other", "x", NULL), VERDICT_OBSERVED);
}

static void the_hash_follows_the_meaning_and_not_the_layout(void **state)
{
	CLEANUP(policy_free) struct policy *clean = parse("mode: observe\nobserve: [a]\n");
	CLEANUP(policy_free)
	struct policy *saved =
		parse("\xef\xbb\xbf---\r\n# note\r\nobserve:\r\n  - 'a'\r\nmode: \"observe\"\r\n---\r\n");
	CLEANUP(policy_free) struct policy *other = parse("mode: observe\nobserve: [b]\n");

	(void)state;
	assert_int_equal(strlen(clean->hash), POLICY_HASH_SIZE - 1);
	assert_string_equal(clean->hash, saved->hash);
	assert_string_not_equal(clean->hash, other->hash);
}

static void destinations_of_one_address_are_merged(void **state)
{
	CLEANUP(policy_free)
	struct policy *policy = parse(
		"destinations: ['192.0.2.1:80', {address: '::ffff:192.0.2.1', ports: [443]}, '[fd00::1]:80', 'fd00::2']");
	char text[DESTINATION_TEXT_SIZE];

	(void)state;
	assert_int_equal(policy->destinations.count, 3);
	assert_string_equal(destination_format(&policy->destinations.items[0], text), "192.0.2.1:80,443");
	assert_string_equal(destination_format(&policy->destinations.items[1], text), "[fd00::1]:80");
	assert_string_equal(destination_format(&policy->destinations.items[2], text), "fd00::2");
}

static void each_fault_is_refused_with_its_line(void **state)
{
	static const struct {
		const char *text, *message;
	} faults[] = {
		{"mode: enforce\nexmept: []", "policy.yaml:2: unknown key \"exmept\""},
		{"\nmode: off", "policy.yaml:2: mode must be"},
		{"mode: enforce\nmode: observe", "policy.yaml:2: the key \"mode\" appears twice"},
		{"mode: enforce\n---\nmode: observe", "policy.yaml:3: a second document"},
		{"- kube-system", "policy.yaml:1: the policy must be a mapping"},
		{"exempt: kube-system", "policy.yaml:1: exempt must be a list"},
		{"exempt:\n- namespace: a\n- kube-system", "policy.yaml:3: a rule must be a mapping"},
		{"exempt:\n- namespace: a\n- serviceAccount: b",
		 "policy.yaml:3: a rule must name its namespace"},
		{"exempt:\n- namespace: a\n  serviceAccount:",
		 "policy.yaml:3: serviceAccount must be a name"},
		{"exempt:\n- namespace: ''", "policy.yaml:2: namespace \"\" can match nothing"},
		{"observe:\n- a\n- Team_A", "policy.yaml:3: the namespace \"Team_A\" can match nothing"},
		{"observe: [no]", "put quotes around"},
		{"destinations:\n- 10.0.0.0/8", "policy.yaml:2: \"10.0.0.0/8\" is not an IP address"},
		{"destinations:\n- address: 10.0.0.1\n  ports: [0]", "policy.yaml:3: 0 is not a port"},
		{"destinations:\n- address: 10.0.0.1\n  ports: []", "policy.yaml:3: ports must be a list"},
		{"destinations: ['10.0.0.1:1,2,3,4,5,6,7,8,9']", "the limit of 8 ports"},
		{"destinations:\n- 10.0.0.1\n- 10.0.0.1:53", "policy.yaml:3: 10.0.0.1 is guarded as a whole"},
		{"mode: enforce\n\tobserve: []", "policy.yaml:2: "},
		{"mode: enforce\nobserve: [\xff]", "policy.yaml:2: "},
	};

	(void)state;
	EACH (fault, faults) {
		struct policy *policy = NULL;

		assert_true(policy_parse("policy.yaml", fault->text, strlen(fault->text), &policy) < 0);
		assert_contains(error_message(), fault->message);
		assert_null(policy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(by_default_only_kube_system_is_exempt_and_not_its_relays),
		cmocka_unit_test(an_unknown_service_account_is_never_given_the_benefit_of_the_doubt),
		cmocka_unit_test(observation_yields_to_an_exemption),
		cmocka_unit_test(the_hash_follows_the_meaning_and_not_the_layout),
		cmocka_unit_test(destinations_of_one_address_are_merged),
		cmocka_unit_test(each_fault_is_refused_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
