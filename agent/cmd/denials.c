#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cmd/cluster_options.h"
#include "fleet/callers.h"
#include "fleet/census.h"
#include "fleet/pod_story.h"
#include "report/fleet_report.h"
#include "report/progress.h"

static const struct command_option options[] = {
	OUTPUT_OPTION("table|json|values",
		      "The form of the output; \"values\" is the chart values that would exempt the callers"),
	{.name = "since",
	 .argument = "DURATION",
	 .help = "Leave out workloads that have not called for this long"},
	{.name = "agent-namespace",
	 .argument = "NAME",
	 .help = "Where podfence is installed, if you may not read its ClusterRoleBinding"},
	{0},
};

struct count {
	struct census census;
	struct callers callers;
};

static int visit_node(struct census *census, const struct fleet_node *node, const json_t *status)
{
	return callers_add_node(&CONTAINER_OF(census, struct count, census)->callers, node->name, status);
}

static void count_done(struct count *count)
{
	progress_clear();
	callers_done(&count->callers);
}

static int count_callers(const struct invocation *invocation, struct kube_client *client,
			 const struct release *release, struct denials *denials)
{
	CLEANUP_DONE(fleet_nodes_done) struct fleet_nodes nodes = {0};
	CLEANUP_DONE(count_done)
	struct count count = {{visit_node, progress_show, &denials->gaps},
			      {.denials = denials, .namespace = invocation_value(invocation, "namespace")}};

	if (invocation_has(invocation, "since")) {
		TRY(invocation_duration_ms(invocation, "since", &count.callers.since_ms));
		count.callers.since_ms = clock_wall_ms() - count.callers.since_ms;
	}
	TRY(fleet_nodes_read(client, NULL, &nodes));
	TRY(fleet_nodes_find_agents(client, release->namespace, &nodes));
	TRY(census_take(&count.census, client, release, &nodes));
	return callers_finish(&count.callers);
}

static int show_cluster(const struct invocation *invocation, struct kube_client *client)
{
	CLEANUP_DONE(release_done) struct release release = {0};
	CLEANUP_DONE(denials_done) struct denials denials = {0};
	const int status = release_read(client, invocation_value(invocation, "agent-namespace"), &release);

	if (status == -EACCES)
		return error_set(status, "%s; \"%s denials POD\" needs only a tenant's rights",
				 error_message(), invocation->program);
	TRY(status);
	denials.policy = release.policy;
	TRY(count_callers(invocation, client, &release, &denials));

	const bool complete = denials.nodes && !node_gaps_count_failed(&denials.gaps);

	if (invocation_wants(invocation, "values")) {
		TRY(denials_report_values(stdout, &denials));
		node_gaps_report(stderr, &denials.gaps, "Incomplete: callers on these nodes may be missing:");
		return complete ? EXIT_WELL : EXIT_UNKNOWN;
	}
	TRY(invocation_wants(invocation, "json") ? denials_report_json(stdout, &denials)
						 : denials_report_table(stdout, &denials));
	if (!complete)
		return EXIT_UNKNOWN;
	return denials_count_outstanding(&denials) || calls_stopped(&denials.unattributed) ? EXIT_FINDING
											   : EXIT_WELL;
}

static int print_pod_values(const struct release *release, const struct pod_story *story)
{
	struct caller caller = {.identity = story->identity};

	if (!release->policy)
		return error_set(-EACCES, "the values must repeat today's exemptions, but %s",
				 story->unasked);
	caller.decision = pod_decide(release->policy, &caller.identity, false);
	return denials_report_values(
		stdout, &(struct denials){.policy = release->policy, .callers = {&caller, 1, 1}});
}

static int show_pod(const struct invocation *invocation, struct kube_client *client)
{
	CLEANUP_DONE(release_done) struct release release = {0};
	const char *operand = invocation->operands[0];
	struct pod_story story = {0};

	TEXT_COPY(story.identity.namespace, kube_client_config(client)->namespace);
	TEXT_COPY(story.identity.name, text_after(operand, "pod/") ?: text_after(operand, "pods/") ?: operand);
	TRY(pod_story_read(client, invocation_value(invocation, "agent-namespace"), &release, &story));
	if (invocation_wants(invocation, "values"))
		return print_pod_values(&release, &story);
	if (invocation_wants(invocation, "json"))
		TRY(pod_story_report_json(stdout, &story));
	else
		pod_story_report_text(stdout, &story, invocation->program);
	if (!story.verdict[0])
		return EXIT_UNKNOWN;
	return calls_stopped(&story.calls) && !text_equal(story.verdict, verdict_name(VERDICT_EXEMPT))
		       ? EXIT_FINDING
		       : EXIT_WELL;
}

static int run(const struct invocation *invocation)
{
	CLEANUP(kube_client_free) struct kube_client *client = NULL;

	TRY(cluster_options_open(invocation, NULL, &client));
	return invocation->operand_count ? show_pod(invocation, client) : show_cluster(invocation, client);
}

const struct command command_denials = {
	.name = "denials",
	.summary = "Show who was denied the metadata service, or would be, on every node",
	.description =
		"Lists the callers by workload, and the exemptions that nobody used; -n keeps to one namespace. With a\n"
		"pod, gives its verdict, the reason and the cure; for a tenant, from its Events.\n"
		"Exits 0 if every caller is exempt, 1 if one is not, and 2 if a node could not be asked. With -o values\n"
		"it never exits 1.",
	.operands = "[POD]",
	.max_operands = 1,
	.options = {options, cluster_options},
	.examples = "  podfence denials\n"
		    "  podfence denials -n team-a web-6d4b75cb6d-x7k2p\n"
		    "  podfence denials -o values >exempt.yaml\n",
	.run = run,
};
