#include "base/clock.h"
#include "base/text.h"
#include "cmd/cluster_options.h"
#include "cmd/sweep_options.h"
#include "fleet/trial.h"
#include "kube/blocking.h"
#include "report/fleet_report.h"
#include "report/progress.h"

static const struct command_option options[] = {
	OUTPUT_OPTION("table|json", "The form of the output; json is the evidence"),
	{.name = "selector",
	 .letter = 'l',
	 .argument = "LABELS",
	 .help = "Test only the nodes with these labels"},
	{.name = "allow-unsupported",
	 .help = "Name Windows, Fargate and virtual nodes, but pass in spite of them"},
	{.name = "control-namespace",
	 .argument = "NAME",
	 .help = "The exempt namespace for the control, in place of one that the policy names"},
	{.name = "fence-port",
	 .argument = "PORT",
	 .help = "Behind a metadata proxy, a port that the proxy does not take",
	 .fallback = "81"},
	{.name = "policy-wait",
	 .argument = "DURATION",
	 .help = "How long to wait for a changed policy to reach the nodes",
	 .fallback = "2m"},
	{0},
};

static const enum exit_status exit_statuses[] = {[VERIFICATION_PASSED] = EXIT_WELL,
						 [VERIFICATION_FAILED] = EXIT_FINDING,
						 [VERIFICATION_INCOMPLETE] = EXIT_UNKNOWN};

static int read_options(const struct invocation *invocation, struct trial_options *trial)
{
	int64_t port, wait_ms;

	TRY(invocation_number(invocation, "fence-port", 1, UINT16_MAX, &port));
	trial->fence_port = (uint16_t)port;
	TRY(invocation_duration_ms(invocation, "policy-wait", &wait_ms));
	trial->policy_deadline_ms = clock_monotonic_ms() + wait_ms;
	return sweep_options_read(invocation, &trial->pace);
}

static int survey(struct kube_client *client, const struct release *release, struct fleet_nodes *nodes,
		  struct verification *verification)
{
	CLEANUP(json_decref) json_t *version = NULL;

	TRY(kube_get(client, "/version", &version));
	TEXT_COPY(verification->kubernetes, JSON_TEXT(version, "gitVersion"));
	verification->server = kube_client_config(client)->server;
	verification->image = JSON_TEXT(release->container, "image");
	verification->policy_hash = release->policy->hash;
	TRY(fleet_nodes_read(client, verification->node_selector, nodes));
	if (!nodes->list.count)
		return error_set(-ENOENT, "there is no node to test");
	return fleet_nodes_find_agents(client, release->namespace, nodes);
}

static void print_error(void)
{
	text_write_line(stderr, "podfence: ", error_message());
}

static int test_nodes(const struct invocation *invocation, struct kube_client *client,
		      const struct release *release, const struct fleet_nodes *nodes,
		      struct verification *verification)
{
	CLEANUP_DONE(stage_done) struct stage stage = {0};
	struct trial_options trial;
	char message[2 * PROBLEM_SIZE];

	TRY(read_options(invocation, &trial));
	TRY(stage_plan(&stage, release, invocation_value(invocation, "control-namespace")));
	loop_quit_on_signals(kube_client_loop(client));
	progress_show(0, nodes->list.count);

	int status = stage_build(&stage, client, release);

	if (status >= 0)
		status = trial_run(client, release, &stage, nodes, &trial, verification);
	progress_clear();
	TEXT_COPY(message, error_message());
	/* The evidence stands even so, and a later run removes the namespace. */
	if (stage_remove(&stage, client) < 0)
		print_error();
	return status < 0 ? error_set(status, "%s", message) : 0;
}

static int run(const struct invocation *invocation)
{
	CLEANUP(kube_client_free) struct kube_client *client = NULL;
	CLEANUP_DONE(release_done) struct release release = {0};
	CLEANUP_DONE(fleet_nodes_done) struct fleet_nodes nodes = {0};
	CLEANUP_DONE(verification_done)
	struct verification verification = {.started_ms = clock_wall_ms(),
					    .node_selector = invocation_value(invocation, "selector"),
					    .allow_unsupported =
						    invocation_has(invocation, "allow-unsupported")};

	TRY(cluster_options_open(invocation, NULL, &client));

	const int status = release_read(client, invocation_value(invocation, "namespace"), &release);

	/* No node has an agent. */
	if (status == -ESRCH) {
		print_error();
		return EXIT_FINDING;
	}
	TRY(status);
	TRY(survey(client, &release, &nodes, &verification));
	TRY(test_nodes(invocation, client, &release, &nodes, &verification));
	verification.finished_ms = clock_wall_ms();
	TRY(invocation_wants(invocation, "json") ? verification_report_json(stdout, &verification)
						 : verification_report_table(stdout, &verification));
	return (int)exit_statuses[verification_conclude(&verification)];
}

const struct command command_verify = {
	.name = "verify",
	.summary = "Prove the guard on every node",
	.description =
		"On each node, runs the probe from a guarded pod, a guarded hostNetwork pod and an exempt control, and\n"
		"checks that the node counted the denials. The pods and their namespace are removed, also on Ctrl-C.\n"
		"-n is where podfence is installed, and is found by itself.\n"
		"Exits 0 if every node is proved; 1 for a leak, a node that does not enforce or one with no agent; and 2\n"
		"if a node could not be proved, as when its control fails.",
	.options = {options, sweep_options, cluster_options},
	.examples = "  podfence verify\n"
		    "  podfence verify -o json >evidence.json\n"
		    "  podfence verify -l kubernetes.io/hostname=worker-3\n",
	.run = run,
};
