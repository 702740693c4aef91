#include "fleet/trial.h"

#include "base/clock.h"
#include "base/text.h"
#include "fleet/agent_status.h"
#include "fleet/witness.h"
#include "model/verify_names.h"
#include "report/progress.h"

/* An agent shows a drop at the fence once it has found whose it is, or has given that up. */
enum { RECOUNTS = 10, RECOUNT_PAUSE_MS = 1000, POLICY_PAUSE_MS = 2000, POD_NAME_SIZE = 64 };

struct probe {
	struct errand_listener listener;
	struct trial *trial;
};

/* One node's: ask its agent, run the probes, and ask again. */
struct trial {
	struct court *court;
	const struct fleet_node *node;
	struct node_evidence *evidence;
	struct kube_call call;
	/* Asks the agent, and gives the answer to `call.done`. */
	struct loop_timer ask;
	struct probe probes[WITNESS_COUNT];
	int running, recounts;
	/* The first status, without its lists of pods. */
	json_t *before;
};

struct court {
	struct sweep sweep;
	struct kube_client *client;
	const struct release *release;
	const struct stage *stage;
	const struct trial_options *options;
	struct verification *verification;
	struct errands *errands;
	/* One for each node. */
	struct trial *trials;
};

static void finish(struct trial *trial, int status)
{
	json_decref(TAKE(trial->before));
	sweep_finish(&trial->court->sweep, status);
}

static const char *name_pod(const struct trial *trial, enum witness_role role, char name[POD_NAME_SIZE])
{
	static const char *const suffixes[] = {
		[WITNESS_POD] = "pod", [WITNESS_HOST_NETWORK] = "host", [WITNESS_CONTROL] = "control"};

	snprintf(name, POD_NAME_SIZE, VERIFY_PREFIX "%s-%td-%s", trial->court->stage->run_id,
		 trial - trial->court->trials, suffixes[role]);
	return name;
}

/* `status` is NULL when the agent did not answer the second time, and error_message() says why. */
static void judge(struct trial *trial, const json_t *status)
{
	const char *hash = trial->court->release->policy->hash;
	char problem[PROBLEM_SIZE];

	node_evidence_judge(trial->evidence, witness_find_problem(trial->before, hash, problem)
						     ?: status ? witness_find_problem(status, hash, problem)
							       : NULL);
	if (!status && trial->evidence->result == NODE_UNPROVED)
		node_evidence_conclude(trial->evidence, NODE_UNPROVED, "after the probes: %s",
				       error_message());
	finish(trial, 0);
}

static bool awaits_counters(const struct trial *trial)
{
	const struct witness *pod = &trial->evidence->witnesses[WITNESS_POD];

	LIST_EACH (sighting, &pod->sightings)
		if (sighting_is_reachable(sighting))
			return false;
	return pod->sightings.count && trial->evidence->witnesses[WITNESS_HOST_NETWORK].sightings.count &&
	       json_is_true(JSON_AT(trial->before, "enforcing")) &&
	       !node_evidence_is_counted(trial->evidence);
}

static void on_second_status(struct kube_call *call, int result, struct kube_response *response)
{
	struct trial *trial = CONTAINER_OF(call, struct trial, call);
	CLEANUP(json_decref) json_t *status = NULL;
	char name[POD_NAME_SIZE];

	if (agent_status_parse(result, response, &status) >= 0)
		for (enum witness_role role = 0; role < WITNESS_CONTROL; role++)
			witness_read_counters(trial->before, status, trial->court->stage->namespace,
					      name_pod(trial, role, name), &trial->evidence->witnesses[role]);
	if (status && awaits_counters(trial) && trial->recounts++ < RECOUNTS)
		loop_timer_start(trial->court->sweep.loop, &trial->ask, RECOUNT_PAUSE_MS);
	else
		judge(trial, status);
}

static void on_ask(struct loop_timer *timer)
{
	struct trial *trial = CONTAINER_OF(timer, struct trial, ask);
	const int status =
		agent_status_ask(trial->court->client, trial->court->release, trial->node, &trial->call);

	if (status < 0)
		finish(trial, status);
}

static void on_probe_ended(struct errand_listener *listener, const struct errand_outcome *outcome)
{
	const struct probe *probe = CONTAINER_OF(listener, struct probe, listener);
	struct trial *trial = probe->trial;
	const int status = witness_read_outcome(outcome, &trial->evidence->witnesses[probe - trial->probes]);

	if (status < 0)
		finish(trial, status);
	else if (--trial->running == 0)
		loop_timer_start(trial->court->sweep.loop, &trial->ask, 0);
}

static int start_probe(struct trial *trial, enum witness_role role)
{
	const struct court *court = trial->court;
	const struct stage *stage = court->stage;
	CLEANUP(json_decref) json_t *arguments = NULL;
	CLEANUP(json_decref)
	json_t *spec = json_pack("{sb}", "hostNetwork", witness_uses_host_network(trial->evidence, role));
	char name[POD_NAME_SIZE];

	if (!spec)
		return error_no_memory();
	TRY(witness_make_arguments(trial->before, role, court->options->fence_port, &arguments));
	trial->probes[role] = (struct probe){{on_probe_ended}, trial};
	trial->running++;
	return errands_start(court->errands,
			     &(struct errand_pod){.namespace = role == WITNESS_CONTROL
								       ? stage->control_namespace
								       : stage->namespace,
						  .name = name_pod(trial, role, name),
						  .node = trial->node->name,
						  .image = JSON_TEXT(court->release->container, "image"),
						  .arguments = arguments,
						  .pull_secrets = stage->pull_secrets,
						  .owner = stage->owner,
						  .spec = spec},
			     &trial->probes[role].listener);
}

static int start_probes(struct trial *trial)
{
	char problem[PROBLEM_SIZE];

	json_object_del(trial->before, "findings");
	EACH (list, agent_status_pod_lists)
		json_object_del(trial->before, *list);
	witness_read_node(trial->before, trial->evidence);
	TRY(witness_note_policy(trial->before, trial->court->verification->policies));
	if (text_equal(trial->evidence->mode, policy_mode_name(POLICY_DISABLED))) {
		node_evidence_judge(
			trial->evidence,
			witness_find_problem(trial->before, trial->court->release->policy->hash, problem)
				?: "it is disabled");
		finish(trial, 0);
		return 0;
	}
	trial->call.done = on_second_status;
	for (enum witness_role role = 0; role < WITNESS_COUNT; role++)
		TRY(start_probe(trial, role));
	return 0;
}

/* A kubelet takes a while to refresh a ConfigMap, and a proof of the policy before is of no use. */
static bool awaits_policy(const struct trial *trial)
{
	return !text_equal(JSON_TEXT(trial->before, "policy", "hash"), trial->court->release->policy->hash) &&
	       clock_monotonic_ms() < trial->court->options->policy_deadline_ms;
}

static void on_first_status(struct kube_call *call, int result, struct kube_response *response)
{
	struct trial *trial = CONTAINER_OF(call, struct trial, call);
	int status = agent_status_parse(result, response, &trial->before);

	if (status >= 0 && awaits_policy(trial)) {
		json_decref(TAKE(trial->before));
		progress_explain("waiting for the latest policy to reach the nodes");
		loop_timer_start(trial->court->sweep.loop, &trial->ask, POLICY_PAUSE_MS);
		return;
	}
	if (status >= 0)
		status = start_probes(trial);
	if (status >= 0)
		return;
	node_evidence_conclude(trial->evidence, NODE_UNPROVED, "%s", error_message());
	/* With a pod under way, the fault is ours and not the node's. */
	finish(trial, trial->running ? status : 0);
}

static int start_trial(struct sweep *sweep, const struct fleet_node *node)
{
	struct court *court = CONTAINER_OF(sweep, struct court, sweep);
	const ptrdiff_t index = node - sweep->nodes->list.items;
	struct trial *trial = &court->trials[index];

	*trial = (struct trial){court, node, &court->verification->nodes.items[index],
				.call.done = on_first_status, .ask.expired = on_ask};
	if (node->agent && node->ready)
		return agent_status_ask(court->client, court->release, node, &trial->call);
	if (node->agent)
		node_evidence_conclude(trial->evidence, NODE_UNPROVED, "the node is not ready");
	else
		node_evidence_conclude(trial->evidence, node->unsupported ? NODE_UNSUPPORTED : NODE_NO_AGENT,
				       "%s", fleet_node_explain(node));
	finish(trial, 0);
	return 0;
}

static int list_evidence(const struct fleet_nodes *nodes, struct verification *verification)
{
	LIST_EACH (node, &nodes->list)
		TRY(LIST_PUSH(&verification->nodes, (struct node_evidence){.name = node->name,
									   .result = NODE_UNPROVED,
									   .kernel = node->kernel,
									   .kubelet = node->kubelet}));
	verification->policies = json_object();
	return verification->policies ? 0 : error_no_memory();
}

int trial_run(struct kube_client *client, const struct release *release, const struct stage *stage,
	      const struct fleet_nodes *nodes, const struct trial_options *options,
	      struct verification *verification)
{
	CLEANUP(free) struct trial *trials = calloc(nodes->list.count + 1, sizeof(*trials));
	CLEANUP(errands_free) struct errands *errands = NULL;

	if (!trials)
		return error_no_memory();
	TRY(list_evidence(nodes, verification));
	TRY(errands_new(client,
			&(struct errands_options){"verify", stage->run_id, NULL, options->pace.timeout_ms},
			&errands));

	struct court court = {{.start = start_trial, .pace = options->pace},
			      client,
			      release,
			      stage,
			      options,
			      verification,
			      errands,
			      trials};
	const int status = sweep_run(&court.sweep, kube_client_loop(client), nodes);
	char message[PROBLEM_SIZE];

	TEXT_COPY(message, error_message());
	for (struct trial *trial = trials; trial < trials + nodes->list.count; trial++) {
		kube_call_cancel(&trial->call);
		loop_timer_stop(court.sweep.loop, &trial->ask);
		json_decref(trial->before);
	}

	/* A pod that stays goes with the stage's namespace, which owns it. */
	const int closed = errands_close(errands);

	return status < 0 ? error_set(status, "%s", message) : closed == -EINTR ? closed : 0;
}
