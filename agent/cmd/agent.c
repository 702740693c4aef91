#include <ctype.h>
#include <limits.h>

#include "base/text.h"
#include "cmd/node_options.h"
#include "guard/kubepods.h"
#include "node/agent.h"

static const struct command_option options[] = {
	{.name = "policy",
	 .argument = "FILE",
	 .help = "Who is exempt, and the mode; without it, only kube-system is exempt"},
	{.name = "fallback-policy",
	 .argument = "FILE",
	 .help = "The policy for a start at which --policy is unusable and none is pinned"},
	{.name = "cgroup-root",
	 .argument = "DIR",
	 .help = "A cgroup directory one or two levels above kubepods",
	 .fallback = "/sys/fs/cgroup"},
	{.name = "pod-logs",
	 .argument = "DIR",
	 .help = "The kubelet's log directories, which name the pods",
	 .fallback = "/var/log/pods"},
	{.name = "node-name",
	 .argument = "NAME",
	 .help = "This node's name in the cluster, if not its host name",
	 .environment = "NODE_NAME"},
	{.name = "kubeconfig",
	 .argument = "FILE",
	 .help = "The API server for the cross-checks; else $KUBECONFIG, or the pod's service account"},
	{.name = "metrics-addr",
	 .argument = "HOST:PORT",
	 .help = "Where to serve /metrics, /status, /healthz and /readyz, or \"off\"",
	 .fallback = "127.0.0.1:9754"},
	{.name = "metrics-token-file",
	 .argument = "FILE",
	 .help = "Serve /metrics and /status only to callers with the token in this file"},
	{.name = "metadata-proxy",
	 .argument = "SETTING",
	 .help = "Whether the node redirects pods to a metadata proxy; \"auto\" knows GKE's",
	 .fallback = "auto",
	 .choices = "auto|on|off"},
	{.name = "keep-finished",
	 .argument = "DURATION",
	 .help = "How long a finished pod's series stays",
	 .fallback = "3m"},
	{.name = "standby",
	 .help = "Act only while no other agent wants to, and exit once this program is deleted"},
	{.name = "replace-newer-state",
	 .help = "Replace the pins of a newer podfence, to roll back; resets the counters"},
	{0},
};

static enum proxy_setting proxy_setting(const char *value)
{
	return text_equal(value, "on") ? PROXY_ON : text_equal(value, "off") ? PROXY_OFF : PROXY_AUTO;
}

/* The kubelet's own default. */
static const char *lower_host_name(char name[HOST_NAME_MAX + 1])
{
	gethostname(name, HOST_NAME_MAX);
	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return name;
}

/* A standby agent serves nothing unless asked to: it would take the place of the agent that it stands in for.
 */
static const char *served_at(const struct invocation *invocation, const char *name)
{
	return invocation_has(invocation, "standby") && !invocation_has(invocation, name)
		       ? NULL
		       : node_option_unless_off(invocation, name);
}

static int run(const struct invocation *invocation)
{
	CLEANUP(free) char *cgroup_root = NULL;
	char host_name[HOST_NAME_MAX + 1] = "";
	int64_t keep_finished_ms;
	uint64_t host_netns;

	TRY(invocation_duration_ms(invocation, "keep-finished", &keep_finished_ms));
	TRY(programs_check_capabilities());
	TRY(programs_find_netns(&host_netns));
	TRY(kubepods_find_root(invocation_value(invocation, "cgroup-root"), &cgroup_root));

	const struct guard_options guard = {
		.cgroup_root = cgroup_root,
		.pod_logs = invocation_value(invocation, "pod-logs"),
		.policy = invocation_value(invocation, "policy"),
		.fallback_policy = invocation_value(invocation, "fallback-policy"),
		.host_netns = host_netns,
		.cloud = node_option_cloud(invocation),
		.proxy = proxy_setting(invocation_value(invocation, "metadata-proxy")),
		.standby = invocation_has(invocation, "standby"),
		.keep_finished_ms = keep_finished_ms,
	};

	return agent_run(&(struct agent_options){
		.seat = {invocation_value(invocation, "bpffs"), guard,
			 invocation_has(invocation, "replace-newer-state")},
		.node_name = invocation_value(invocation, "node-name") ?: lower_host_name(host_name),
		.kubeconfig = invocation_value(invocation, "kubeconfig"),
		.metrics_address = served_at(invocation, "metrics-addr"),
		.metrics_token_file = invocation_value(invocation, "metrics-token-file"),
		.health_socket = served_at(invocation, "health-socket"),
	});
}

const struct command command_agent = {
	.name = "agent",
	.summary = "Guard this node, cross-check its pods and serve metrics",
	.description =
		"Loads and pins the programs that keep pods from the metadata service, or takes over those that are\n"
		"pinned. They stay when the agent exits. As root on a node it needs no options. While another agent\n"
		"holds the guard, this one waits to take over.",
	.options = {options, bpffs_options, cloud_options, health_socket_options},
	.examples =
		"  podfence agent\n"
		"  podfence agent --policy /etc/podfence/policy.yaml --kubeconfig /etc/podfence/kubeconfig\n",
	.run = run,
};
