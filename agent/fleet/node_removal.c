#include "fleet/node_removal.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "fleet/api.h"
#include "fleet/errand.h"
#include "model/node_status.h"

enum { AGENT_POLL_MS = 500 };

/* The agent's rights, with /var/lib in place of the directory below it that has to go. The filters are on the
 * host's devices. */
static const char spec_text[] =
	"{\"hostNetwork\": true,"
	" \"securityContext\": {\"runAsNonRoot\": false, \"runAsUser\": 0, \"runAsGroup\": 0, \"seLinuxOptions\": {\"type\": \"spc_t\"}},"
	" \"volumes\": [{\"name\": \"etc\", \"hostPath\": {\"path\": \"/etc\", \"type\": \"Directory\"}},"
	"  {\"name\": \"var-lib\", \"hostPath\": {\"path\": \"/var/lib\", \"type\": \"Directory\"}}]}";

static const char container_text[] =
	"{\"securityContext\": {\"capabilities\": {\"add\": [\"BPF\", \"NET_ADMIN\", \"PERFMON\"]}},"
	" \"volumeMounts\": [{\"name\": \"etc\", \"mountPath\": \"/host/etc\"},"
	"  {\"name\": \"var-lib\", \"mountPath\": \"/host/var/lib\"},"
	"  {\"name\": \"bpffs\", \"mountPath\": \"/host/bpffs\"}]}";

struct visit {
	struct errand_listener listener;
	struct round *round;
	const struct fleet_node *node;
};

struct round {
	struct sweep sweep;
	struct errands *errands;
	char run_id[RUN_ID_SIZE];
	/* All but its name and node. */
	struct errand_pod pod;
	struct node_gaps *gaps;
	/* One for each node. */
	struct visit *visits;
};

/* A node that is down never confirms that its pod has gone. */
static bool awaits_agent(const struct fleet_nodes *nodes)
{
	LIST_EACH (node, &nodes->list)
		if (node->ready && node->has_agent_pod)
			return true;
	return false;
}

int node_removal_stop_agents(struct kube_client *client, const struct node_removal *removal,
			     struct fleet_nodes *nodes)
{
	const int64_t deadline = clock_monotonic_ms() + removal->pace.timeout_ms;
	CLEANUP(json_decref) json_t *daemonset = NULL;
	/* Helm leaves the pod of its test behind. */
	CLEANUP(free)
	char *selector = kube_escape(PODFENCE_SELECTOR "," APP_COMPONENT_LABEL " in (agent,verify)");
	const int status = api_get(client, &daemonset, "/apis/apps/v1/namespaces/%s/daemonsets/podfence",
				   removal->namespace);

	if (status != -ENOENT)
		TRY(status);
	if (daemonset && !JSON_AT(daemonset, "metadata", "deletionTimestamp"))
		return error_set(
			-EBUSY,
			"the DaemonSet %s/podfence would put the guard back: run \"helm uninstall\", or delete it first",
			removal->namespace);
	if (!selector)
		return error_no_memory();
	TRY(api_delete(client, "/api/v1/namespaces/%s/pods?labelSelector=%s", removal->namespace, selector));
	TRY(fleet_nodes_find_agents(client, removal->namespace, nodes));
	while (awaits_agent(nodes) && clock_monotonic_ms() < deadline) {
		TRY(api_pause(client, AGENT_POLL_MS));
		TRY(fleet_nodes_find_agents(client, removal->namespace, nodes));
	}
	return 0;
}

static void on_visit_ended(struct errand_listener *listener, const struct errand_outcome *outcome)
{
	const struct visit *visit = CONTAINER_OF(listener, struct visit, listener);
	char reason[2 * PROBLEM_SIZE] = "";

	if (outcome->failure)
		snprintf(reason, sizeof(reason), "its pod failed: %s", outcome->failure);
	else if (outcome->exit_code)
		snprintf(reason, sizeof(reason), "its pod exited with %d: %.*s", outcome->exit_code,
			 (int)strcspn(outcome->message, "\n"), outcome->message);
	sweep_finish(&visit->round->sweep,
		     reason[0] ? node_gaps_add(visit->round->gaps, visit->node->name, reason, false) : 0);
}

static int start_visit(struct sweep *sweep, const struct fleet_node *node)
{
	struct round *round = CONTAINER_OF(sweep, struct round, sweep);
	const char *obstacle = node->unsupported
				       ?: !node->ready  ? "the node is not ready"
				  : node->has_agent_pod ? "its agent has not stopped"
							: NULL;
	const ptrdiff_t index = node - sweep->nodes->list.items;
	struct errand_pod pod = round->pod;
	char name[OBJECT_NAME_SIZE];

	if (obstacle) {
		sweep_finish(sweep,
			     node_gaps_add(round->gaps, node->name, obstacle, node->unsupported != NULL));
		return 0;
	}
	snprintf(name, sizeof(name), "podfence-uninstall-%s-%td", round->run_id, index);
	pod.name = name;
	pod.node = node->name;
	round->visits[index] = (struct visit){{on_visit_ended}, round, node};
	return errands_start(round->errands, &pod, &round->visits[index].listener);
}

int node_removal_run(struct kube_client *client, const struct node_removal *removal,
		     const struct fleet_nodes *nodes, struct node_gaps *gaps)
{
	CLEANUP(json_decref)
	json_t *spec = json_loads(spec_text, 0, NULL), *container = json_loads(container_text, 0, NULL);
	CLEANUP(json_decref)
	json_t *arguments = json_pack("[sss]", "uninstall", "--host-root=/host", "--bpffs=/host/bpffs");
	CLEANUP(free) struct visit *visits = calloc(nodes->list.count + 1, sizeof(*visits));
	CLEANUP(errands_free) struct errands *errands = NULL;
	struct round round = {
		.sweep = {.start = start_visit, .pace = removal->pace},
		.pod = {.namespace = removal->namespace,
			.image = removal->image,
			.arguments = arguments,
			.pull_secrets = removal->pull_secrets,
			.spec = spec,
			.container = container},
		.gaps = gaps,
		.visits = visits,
	};

	if (!container || !arguments || !visits ||
	    json_array_append_new(JSON_AT(spec, "volumes"),
				  json_pack("{ss s{ss ss}}", "name", "bpffs", "hostPath", "path",
					    removal->bpffs, "type", "Directory")) < 0)
		return error_no_memory();
	errands_make_run_id(round.run_id);
	TRY(errands_new(client,
			&(struct errands_options){"uninstall", round.run_id, removal->namespace,
						  removal->pace.timeout_ms},
			&errands));
	round.errands = errands;

	const int status = sweep_run(&round.sweep, kube_client_loop(client), nodes);

	node_gaps_sort(gaps);
	TRY(errands_close(errands));
	return status;
}
