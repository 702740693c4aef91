/* What verify concludes from what it saw. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/text.h"
#include "fleet/errand_pod.h"
#include "fleet/stage.h"
#include "model/verification.h"

/* Each witness's results at the IPv4 and the IPv6 address; NULL for a pod that did not run. */
struct scene {
	const char *results[WITNESS_COUNT][2];
	uint64_t refused[WITNESS_COUNT], fenced, unnamed;
	const char *problem;
	enum node_result expected;
	bool proxied;
};

#define BLOCKED                                                                                              \
	{                                                                                                    \
		"blocked", "blocked"                                                                         \
	}
#define SILENT                                                                                               \
	{                                                                                                    \
		"cannot tell", "cannot tell"                                                                 \
	}
#define SERVED                                                                                               \
	{                                                                                                    \
		"reachable", "cannot tell"                                                                   \
	}

static const struct scene scenes[] = {
	{{BLOCKED, BLOCKED, SERVED}, {2, 2}, .expected = NODE_PROVED},
	{{BLOCKED, BLOCKED, {"no route", "reachable"}}, {2, 2}, .expected = NODE_PROVED},
	{{BLOCKED, BLOCKED, {"cannot tell", "reachable"}}, {2, 2}, .expected = NODE_UNPROVED},
	{{BLOCKED, BLOCKED, SILENT}, {2, 2}, .expected = NODE_UNPROVED},
	{{BLOCKED, BLOCKED, BLOCKED}, {2, 2}, .expected = NODE_UNPROVED},
	{{BLOCKED, BLOCKED, SERVED}, {2, 0}, .expected = NODE_UNPROVED},
	{{BLOCKED, BLOCKED, SERVED}, {0, 2}, .unnamed = 3, .expected = NODE_UNPROVED},
	{{SILENT, BLOCKED, SERVED}, {2, 2}, .expected = NODE_UNPROVED},
	{{BLOCKED, {NULL}, SERVED}, {2, 2}, .expected = NODE_UNPROVED},
	{{BLOCKED, {"blocked", "reachable"}, SERVED}, {2, 1}, .expected = NODE_LEAKS},
	{{SERVED, {NULL}, {NULL}}, .expected = NODE_LEAKS},
	{{BLOCKED, BLOCKED, SERVED}, {2, 2}, .problem = "not first", .expected = NODE_NOT_ENFORCING},
	{{SILENT, SILENT, SILENT}, .problem = "observe", .expected = NODE_NOT_ENFORCING},
	{{SILENT, BLOCKED, SERVED}, {0, 2}, .fenced = 3, .proxied = true, .expected = NODE_PROVED},
	{{SILENT, BLOCKED, SERVED}, {0, 2}, .unnamed = 3, .proxied = true, .expected = NODE_PROVED},
	{{SILENT, BLOCKED, SERVED}, {0, 2}, .proxied = true, .expected = NODE_UNPROVED},
	{{SILENT, SILENT, SERVED}, .fenced = 3, .proxied = true, .expected = NODE_UNPROVED},
};

static void test_a_node_is_judged_by_all_three_pods_and_its_counters(void **state)
{
	static const char *const destinations[] = {"169.254.169.254:80", "[fd00:ec2::254]:80"};

	(void)state;
	EACH (scene, scenes) {
		struct node_evidence node = {.result = NODE_RESULT_COUNT, .proxied = scene->proxied};
		struct sighting sightings[WITNESS_COUNT][2];

		for (enum witness_role role = 0; role < WITNESS_COUNT; role++) {
			for (size_t i = 0; i < 2; i++) {
				TEXT_COPY(sightings[role][i].destination, destinations[i]);
				TEXT_COPY(sightings[role][i].result, scene->results[role][i]);
			}
			node.witnesses[role] = (struct witness){
				.sightings = {.items = sightings[role],
					      .count = scene->results[role][0] ? 2 : 0},
				.denied = {scene->refused[role], role == WITNESS_POD ? scene->fenced : 0},
				.unnamed_drops = scene->unnamed};
		}
		node_evidence_judge(&node, scene->problem);
		if (node.result != scene->expected)
			fail_msg("scene %td: %s (%s)", scene - scenes, node_result_name(node.result),
				 node.detail);
	}
}

static enum verification_result conclude(enum node_result first, enum node_result second,
					 bool allow_unsupported)
{
	struct node_evidence nodes[] = {{.result = first}, {.result = second}};

	return verification_conclude(
		&(struct verification){.nodes = {nodes, 2, 2}, .allow_unsupported = allow_unsupported});
}

static void test_a_run_passes_only_if_every_node_is_proved(void **state)
{
	(void)state;
	assert_int_equal(conclude(NODE_PROVED, NODE_PROVED, false), VERIFICATION_PASSED);
	assert_int_equal(conclude(NODE_PROVED, NODE_UNSUPPORTED, false), VERIFICATION_INCOMPLETE);
	assert_int_equal(conclude(NODE_PROVED, NODE_UNSUPPORTED, true), VERIFICATION_PASSED);
	assert_int_equal(conclude(NODE_UNSUPPORTED, NODE_UNSUPPORTED, true), VERIFICATION_INCOMPLETE);
	assert_int_equal(conclude(NODE_PROVED, NODE_UNPROVED, true), VERIFICATION_INCOMPLETE);
	assert_int_equal(conclude(NODE_UNPROVED, NODE_NO_AGENT, false), VERIFICATION_FAILED);
}

static int plan(const char *text, struct stage *stage)
{
	CLEANUP_DONE(release_done) struct release release = {.namespace = "podfence"};

	assert_int_equal(policy_parse("policy", text, strlen(text), &release.policy), 0);
	return stage_plan(stage, &release, NULL);
}

static void test_the_namespaces_follow_the_policy(void **state)
{
	struct stage stage = {0};

	(void)state;
	assert_int_equal(plan("", &stage), 0);
	assert_non_null(text_after(stage.namespace, "podfence-verify-"));
	assert_string_equal(stage.control_namespace, "kube-system");

	assert_int_equal(plan("exempt: [{namespace: 'podfence*'}]", &stage), 0);
	assert_non_null(text_after(stage.namespace, "verify-podfence-"));
	assert_string_equal(stage.control_namespace, "podfence");

	assert_int_equal(
		plan("exempt: [{namespace: a, serviceAccount: x}, {namespace: 'b*'}, {namespace: c}]",
		     &stage),
		0);
	assert_string_equal(stage.control_namespace, "c");
	assert_int_equal(plan("exempt: []", &stage), -EINVAL);
}

static void test_a_rejected_pod_has_ended_and_a_starting_one_has_not(void **state)
{
	CLEANUP(json_decref)
	json_t *rejected = json_pack("{s{ss ss ss}}", "status", "phase", "Failed", "reason", "OutOfpods",
				     "message", "full");
	CLEANUP(json_decref)
	json_t *starting = json_pack("{s{s[{ss s{s{ss}}}]}}", "status", "containerStatuses", "name",
				     "podfence", "state", "waiting", "reason", "ContainerCreating");
	struct errand_outcome outcome;
	char text[PROBLEM_SIZE];

	(void)state;
	assert_true(errand_pod_has_ended(rejected, text, &outcome));
	assert_string_equal(outcome.failure, "OutOfpods: full");
	assert_false(errand_pod_has_ended(starting, text, &outcome));
	assert_string_equal(text, "ContainerCreating");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_node_is_judged_by_all_three_pods_and_its_counters),
		cmocka_unit_test(test_a_run_passes_only_if_every_node_is_proved),
		cmocka_unit_test(test_the_namespaces_follow_the_policy),
		cmocka_unit_test(test_a_rejected_pod_has_ended_and_a_starting_one_has_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
