#include "cmd/cluster_options.h"

#include "base/clock.h"
#include "base/text.h"

const struct command_option cluster_options[] = {
	{.name = "kubeconfig",
	 .argument = "FILE",
	 .help = "The kubeconfig, in place of $KUBECONFIG, ~/.kube/config or the pod's service account"},
	{.name = "context",
	 .argument = "NAME",
	 .help = "The kubeconfig's context, in place of the current one"},
	{.name = "namespace", .letter = 'n', .argument = "NAME", .help = "The namespace"},
	{.name = "request-timeout",
	 .argument = "DURATION",
	 .help = "How long one request to the API server may take; 0 for no limit",
	 .fallback = "30s"},
	{0},
};

/* kubectl also takes a bare number, as seconds. */
static int read_timeout(const struct invocation *invocation, int64_t *ms)
{
	const char *text = invocation_value(invocation, "request-timeout");
	int64_t seconds;

	if (text_equal(text, "0s") || text_equal(text, "0"))
		*ms = (int64_t)INT32_MAX * MS_PER_SECOND;
	else if (invocation_number(invocation, "request-timeout", 1, INT32_MAX, &seconds) == 0)
		*ms = seconds * MS_PER_SECOND;
	else
		return invocation_duration_ms(invocation, "request-timeout", ms);
	return 0;
}

int cluster_options_open(const struct invocation *invocation, struct loop *loop, struct kube_client **client)
{
	const struct kube_config_options options = {
		.path = invocation_value(invocation, "kubeconfig"),
		.context = invocation_value(invocation, "context"),
		.namespace = invocation_value(invocation, "namespace"),
	};
	struct kube_config *config;
	int64_t timeout_ms;

	TRY(read_timeout(invocation, &timeout_ms));
	TRY(kube_config_load(&options, &config));
	TRY(kube_client_new(loop, config, client));
	kube_client_set_timeout(*client, timeout_ms);
	return 0;
}
