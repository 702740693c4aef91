#include "fleet/census.h"

#include "fleet/sweep.h"

/* Twice what the client sends at once, so that it never waits for us. */
enum { PARALLEL = 64 };

struct question {
	struct kube_call call;
	struct taking *taking;
	const struct fleet_node *node;
};

struct taking {
	struct sweep sweep;
	struct census *census;
	struct kube_client *client;
	const struct release *release;
	/* One for each node. */
	struct question *questions;
};

static void on_answer(struct kube_call *call, int result, struct kube_response *response)
{
	const struct question *question = CONTAINER_OF(call, struct question, call);
	struct census *census = question->taking->census;
	CLEANUP(json_decref) json_t *status = NULL;

	sweep_finish(&question->taking->sweep,
		     agent_status_parse(result, response, &status) < 0
			     ? node_gaps_add(census->gaps, question->node->name, error_message(), false)
			     : census->visit(census, question->node, status));
}

static int ask(struct sweep *sweep, const struct fleet_node *node)
{
	struct taking *taking = CONTAINER_OF(sweep, struct taking, sweep);
	struct question *question = &taking->questions[node - sweep->nodes->list.items];

	if (!node->agent) {
		sweep_finish(sweep, node_gaps_add(taking->census->gaps, node->name, fleet_node_explain(node),
						  node->unsupported != NULL));
		return 0;
	}
	*question = (struct question){{.done = on_answer}, taking, node};
	return agent_status_ask(taking->client, taking->release, node, &question->call);
}

int census_take(struct census *census, struct kube_client *client, const struct release *release,
		const struct fleet_nodes *nodes)
{
	CLEANUP(free) struct question *questions = calloc(nodes->list.count + 1, sizeof(*questions));
	struct taking taking = {{.start = ask, .pace = {.parallel = PARALLEL, .progress = census->progress}},
				census,
				client,
				release,
				questions};

	if (!questions)
		return error_no_memory();

	const int status = sweep_run(&taking.sweep, kube_client_loop(client), nodes);

	for (size_t i = 0; i < nodes->list.count; i++)
		kube_call_cancel(&questions[i].call);
	node_gaps_sort(census->gaps);
	return status;
}
