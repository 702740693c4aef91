/* Asking every node's agent, against a scripted API server. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "fake_api.h"
#include "fleet/census.h"

#define PODS "/api/v1/namespaces/kube-system/pods/"

enum { NODES = 5000 };

struct count {
	struct census census;
	size_t visits;
};

static int count_node(struct census *census, const struct fleet_node *node, const json_t *status)
{
	assert_string_equal(node->agent, "sound");
	assert_string_equal(JSON_TEXT(status, "mode"), "enforce");
	CONTAINER_OF(census, struct count, census)->visits++;
	return 0;
}

static void test_each_node_of_a_large_cluster_is_visited_or_named(void **state)
{
	static const struct {
		const char *agent, *reason;
	} faults[] = {
		{NULL, "no agent"}, {"down", "HTTP 503"}, {"foreign", "not podfence"}, {"garbled", "answer"}};
	CLEANUP_DONE(fleet_nodes_done) struct fleet_nodes nodes = {0};
	CLEANUP_DONE(node_gaps_done) struct node_gaps gaps = {0};
	struct count count = {.census = {.visit = count_node, .gaps = &gaps}};
	struct fake_api *api = *state;

	FAKE_REPLY(api, PODS "sound:9754/proxy/status",
		   .body = "{'mode':'enforce','policy':{'hash':'0'},'pods':[]}", .repeats = true);
	FAKE_REPLY(api, PODS "down", .status = 503, .body = "{}");
	FAKE_REPLY(api, PODS "foreign", .body = "{}");
	FAKE_REPLY(api, PODS "garbled", .body = "<html>");
	for (size_t i = 0; i < NODES; i++) {
		char name[16];

		snprintf(name, sizeof(name), "node-%04zu", i);
		assert_int_equal(fleet_nodes_add(&nodes, name), 0);
		nodes.list.items[i].agent = i < ARRAY_SIZE(faults) ? faults[i].agent : "sound";
	}
	assert_int_equal(census_take(&count.census, api->client,
				     &(struct release){.namespace = "kube-system", .port = 9754}, &nodes),
			 0);
	assert_int_equal(count.visits, NODES - ARRAY_SIZE(faults));
	assert_int_equal(gaps.count, ARRAY_SIZE(faults));
	for (size_t i = 0; i < gaps.count && i < ARRAY_SIZE(faults); i++)
		assert_non_null(strstr(gaps.items[i].reason, faults[i].reason));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_API_TEST(test_each_node_of_a_large_cluster_is_visited_or_named)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
