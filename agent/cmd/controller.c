#include <limits.h>

#include "base/text.h"
#include "cmd/controller_features.h"
#include "cmd/node_options.h"
#include "control/controller.h"
#include "control/hold.h"
#include "control/lease.h"
#include "control/surveyor.h"

static const struct command_option options[] = {
	{.name = "kubeconfig",
	 .argument = "FILE",
	 .help = "The API server; else $KUBECONFIG, or the pod's service account"},
	{.name = "namespace",
	 .letter = 'n',
	 .argument = "NAME",
	 .help = "Where the chart is installed, if not the pod's or the context's namespace"},
	{.name = "replica",
	 .argument = "NAME",
	 .help = "This replica's name, if not its host name",
	 .environment = "POD_NAME"},
	{.name = "replica-host",
	 .argument = "HOST",
	 .help = "Where other replicas reach this one",
	 .environment = "POD_IP",
	 .fallback = "127.0.0.1"},
	{.name = "service-host",
	 .argument = "HOST",
	 .help = "What the certificate is for, if not the chart's Service"},
	{.name = "webhook-addr",
	 .argument = "HOST:PORT",
	 .help = "Where to serve the webhooks",
	 .fallback = ":9443"},
	{.name = "metrics-addr",
	 .argument = "HOST:PORT",
	 .help = "Where to serve /metrics, /healthz and /readyz, or \"off\"",
	 .fallback = "127.0.0.1:9755"},
	{.name = "metrics-token-file",
	 .argument = "FILE",
	 .help = "Serve /metrics only to callers with the token in this file"},
	{.name = "health-socket",
	 .argument = "FILE",
	 .help = "A private socket for `podfence health`",
	 .environment = "PODFENCE_HEALTH_SOCKET"},
	{.name = "lease-duration",
	 .argument = "DURATION",
	 .help = "How long after a leader's crash another takes over",
	 .fallback = "15s"},
	{.name = "rotate-after",
	 .argument = "DURATION",
	 .help = "The age at which the certificate and the secret paths are replaced",
	 .fallback = "1h"},
	{.name = "drain",
	 .argument = "DURATION",
	 .help = "How long to answer on after SIGTERM",
	 .fallback = "10s"},
	{.name = "findings-every",
	 .argument = "DURATION",
	 .help = "Audit the cluster this often, and export the findings"},
	{.name = "baseline",
	 .argument = "FILE",
	 .help = "Leave out the findings that this file knows or waives"},
	{.name = "hold-new-nodes",
	 .argument = "DURATION",
	 .help = "Keep guarded pods off a new node until its agent is ready, for this long at most"},
	{.name = "remove-startup-taint",
	 .help = "Remove the taint " HOLD_STARTUP_TAINT " from a node once its agent is ready"},
	{0},
};

static struct kube_config_options config_options(const struct invocation *invocation)
{
	return (struct kube_config_options){.path = invocation_value(invocation, "kubeconfig"),
					    .namespace = invocation_value(invocation, "namespace"),
					    .ignore_home = true};
}

static int start_findings(const struct invocation *invocation, const struct feature_context *context,
			  struct feature **feature)
{
	struct surveyor_options surveyor = {config_options(invocation),
					    invocation_value(invocation, "baseline"), 0};

	(void)context;
	if (!invocation_has(invocation, "findings-every"))
		return 0;
	TRY(invocation_duration_ms(invocation, "findings-every", &surveyor.interval_ms));
	return surveyor_new(&surveyor, feature);
}

static int start_new_nodes(const struct invocation *invocation, const struct feature_context *context,
			   struct feature **feature)
{
	struct hold_options hold = {.remove_taint = invocation_has(invocation, "remove-startup-taint")};

	if (invocation_has(invocation, "hold-new-nodes"))
		TRY(invocation_duration_ms(invocation, "hold-new-nodes", &hold.hold_ms));
	return hold.hold_ms || hold.remove_taint ? hold_new(context, hold, feature) : 0;
}

static feature_start *const features[] = {
	start_findings,
	start_new_nodes,
	controller_aws_auth_start,
	controller_quota_start,
};

static int start_features(const struct invocation *invocation, struct controller *controller)
{
	EACH (start, features) {
		struct feature *feature = NULL;

		TRY((*start)(invocation, controller_context(controller), &feature));
		if (feature)
			TRY(controller_add(controller, feature));
	}
	return 0;
}

static int serve(const struct invocation *invocation, struct kube_client *client)
{
	CLEANUP(free)
	char *service = text_format(CONTROLLER_NAME ".%s.svc", kube_client_config(client)->namespace);
	char host_name[HOST_NAME_MAX + 1] = "";
	CLEANUP(controller_free) struct controller *controller = NULL;
	struct controller_options settings = {
		.client = client,
		.replica = invocation_value(invocation, "replica") ?: host_name,
		.webhook_address = invocation_value(invocation, "webhook-addr"),
		.metrics_address = node_option_unless_off(invocation, "metrics-addr"),
		.metrics_token_file = invocation_value(invocation, "metrics-token-file"),
		.health_socket = node_option_unless_off(invocation, "health-socket"),
		.service_host = invocation_value(invocation, "service-host") ?: service,
		.replica_host = invocation_value(invocation, "replica-host"),
	};

	if (!service)
		return error_no_memory();
	gethostname(host_name, HOST_NAME_MAX);
	TRY(invocation_duration_ms(invocation, "lease-duration", &settings.lease_ms));
	TRY(invocation_duration_ms(invocation, "rotate-after", &settings.rotate_after_ms));
	TRY(invocation_duration_ms(invocation, "drain", &settings.drain_ms));
	TRY(controller_new(&settings, &controller));
	TRY(start_features(invocation, controller));
	return controller_run(controller);
}

static int run(const struct invocation *invocation)
{
	const struct kube_config_options where = config_options(invocation);
	CLEANUP(kube_client_free) struct kube_client *client = NULL;
	struct kube_config *config;

	TRY(kube_config_load(&where, &config));
	TRY(kube_client_new(NULL, config, &client));
	return serve(invocation, client);
}

const struct command command_controller = {
	.name = "controller",
	.summary = "Serve the admission webhooks, and export the cluster's findings",
	.description =
		"The chart's Deployment runs this. It makes its own certificate, and its replicas elect a leader. Each\n"
		"feature is off unless an option turns it on. The guard on the nodes does not depend on it.",
	.options = {options, controller_aws_auth_options, controller_quota_options},
	.examples = "  podfence controller --findings-every 30s --hold-new-nodes 5m --remove-startup-taint\n",
	.run = run,
};
