/* From the nodes' statuses to the list of callers, and the values that exempt them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "fleet/callers.h"
#include "report/fleet_report.h"

static const char policy_text[] =
	"exempt: [{namespace: kube-system}, {namespace: '123', pod: 'a-*', reason: \"no: #\\n\\u2028\"}]";

struct fixture {
	struct policy *policy;
	struct denials denials;
	struct callers callers;
};

static int set_up(void **state)
{
	static struct fixture fixture;

	fixture = (struct fixture){.callers.denials = &fixture.denials};
	TRY(policy_parse("policy", policy_text, strlen(policy_text), &fixture.policy));
	fixture.denials.policy = fixture.policy;
	*state = &fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	callers_done(&fixture->callers);
	denials_done(&fixture->denials);
	policy_free(fixture->policy);
	return 0;
}

static json_t *pod(const char *namespace, const char *name, const char *account, const char *workload,
		   const char *last)
{
	return json_pack("{ss ss ss? ss? s{si si} ss ss}", "namespace", namespace, "name", name,
			 "serviceAccount", account, "workload", workload, "denied", "refuse", 2, "fence", 1,
			 "process", name, "lastSeen", last ?: "2027-01-01");
}

static void add_node(struct fixture *fixture, json_t *pods, json_t *history)
{
	CLEANUP(json_decref)
	json_t *status = json_pack("{ss so so*}", "mode", "enforce", "pods", pods, "history", history);

	assert_int_equal(callers_add_node(&fixture->callers, "node", status), 0);
}

static void test_a_workload_adds_up_across_pods_nodes_and_history(void **state)
{
	struct fixture *fixture = *state;

	add_node(fixture,
		 json_pack("[oo]", pod("a", "web-1", "web", "Deployment/web", NULL),
			   pod("a", "web-2", "web", "Deployment/web", "2027-01-03")),
		 json_pack("[o]", pod("a", "web-0", "web", "Deployment/web", NULL)));
	add_node(fixture,
		 json_pack("[oo]", pod("a", "web-3", "web", "Deployment/web", NULL),
			   pod("a", "old", "web", NULL, NULL)),
		 NULL);
	assert_int_equal(clock_parse_time("2027-01-02", &fixture->callers.since_ms), 0);
	assert_int_equal(callers_finish(&fixture->callers), 0);
	assert_int_equal(fixture->denials.callers.count, 1);
	assert_int_equal(fixture->denials.callers.items[0].calls.denied, 12);
	assert_int_equal(fixture->denials.callers.items[0].nodes, 2);
	assert_string_equal(fixture->denials.callers.items[0].calls.process, "web-2");
}

static void test_verify_is_left_out_but_a_tenant_with_its_name_is_not(void **state)
{
	struct fixture *fixture = *state;

	add_node(fixture,
		 json_pack(
			 "[ooo]",
			 pod("podfence-verify-0a0b0c", "podfence-verify-0a0b0c-0-pod", "default", NULL, NULL),
			 pod("kube-system", "podfence-verify-0a0b0c-0-control", "default", NULL, NULL),
			 pod("a", "podfence-verify-0a0b0c-0-pod", "default", NULL, NULL)),
		 NULL);
	assert_int_equal(callers_finish(&fixture->callers), 0);
	assert_int_equal(fixture->denials.callers.count, 1);
	assert_string_equal(fixture->denials.callers.items[0].identity.namespace, "a");
	assert_int_equal(fixture->denials.rule_calls[0], 0);
}

static void test_the_values_keep_the_exemptions_and_add_no_more_than_the_callers(void **state)
{
	CLEANUP_DONE(text_stream_done) struct text_stream values = {0};
	CLEANUP(policy_free) struct policy *result = NULL;
	struct fixture *fixture = *state;

	add_node(fixture,
		 json_pack("[oooooo]", pod("no", "x", "1e3", "A/\"}\n- {namespace: '*'}", NULL),
			   pod("no", "y", "1e3", "B/b", NULL),
			   pod("b", "x", NULL, "C/\nmode: disabled", NULL), pod("*", "x", "x", NULL, NULL),
			   pod("c", "x", "*", NULL, NULL),
			   pod("kube-system", "ztunnel-1", "ztunnel", NULL, NULL)),
		 NULL);
	assert_int_equal(callers_finish(&fixture->callers), 0);
	assert_int_equal(text_stream_open(&values), 0);
	assert_int_equal(denials_report_values(values.out, &fixture->denials), 0);
	assert_int_equal(text_stream_finish(&values), 0);
	assert_int_equal(policy_parse("values", values.text, values.size, &result), 0);

	assert_int_equal(result->mode, POLICY_ENFORCE);
	assert_int_equal(result->exempt.count, 3);
	assert_string_equal(result->exempt.items[1].pod, "a-*");
	assert_string_equal(result->exempt.items[1].reason, fixture->policy->exempt.items[1].reason);
	assert_string_equal(result->exempt.items[2].namespace, "no");
	assert_string_equal(result->exempt.items[2].service_account, "1e3");
	assert_non_null(strstr(values.text, "ztunnel-1, since neverExempt lists it"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_a_workload_adds_up_across_pods_nodes_and_history, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(test_verify_is_left_out_but_a_tenant_with_its_name_is_not,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			test_the_values_keep_the_exemptions_and_add_no_more_than_the_callers, set_up,
			tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
