/* Who can become whom, and from each of them the shortest way out. Building and searching it take time in
 * proportion to the bindings. */
#pragma once

#include "base/arena.h"
#include "rules/escalation_moves.h"

/* A tenant can give thousands of subjects a role that names thousands of objects, and each pair is an edge.
 * So the attempts beyond what any holder may take are limited for each namespace. */
enum { GRAPH_ATTEMPTS_PER_HOLDER = 100, GRAPH_ATTEMPTS_PER_NAMESPACE = 100000 };

/* A subject, a set of service accounts, or a role that can be taken. */
struct graph_node;

struct graph_edge {
	struct holding holding;
	/* Without a power, it is no step: `from` is a set that holds `to`, or a member of the group `to`. */
	struct move move;
	/* `to` is NULL for a way out. */
	struct graph_node *from, *to;
	struct graph_edge *next_into;
};

/* The shortest way out from some node. */
struct route {
	/* NULL when there is none. `first` is always a step. */
	const struct graph_edge *first, *last;
	/* The last step whose holder is not trusted, or NULL: where to cut. */
	const struct graph_edge *blamed;
	size_t steps;
};

/* Zeroed but for `finder.cluster`, it is ready to build. */
struct graph {
	struct move_finder finder;
	struct arena arena;
	struct map nodes;
	/* Those of one holding are next to each other. */
	struct LIST_OF(struct graph_edge *) edges;
	/* For each namespace that is past the limit, the first binding that was left out. */
	struct LIST_OF(const struct rbac_binding *) left_out;
};

int graph_build(struct graph *graph);
void graph_done(struct graph *graph);

/* The shortest way out that starts with the step `edge` and is at least as severe as `severity`, which is
 * high or critical. */
struct route graph_route(const struct graph *graph, const struct graph_edge *edge, enum severity severity);
/* The step after `edge` on that way, or NULL after the last. */
const struct graph_edge *graph_next(const struct graph_edge *edge, enum severity severity);
