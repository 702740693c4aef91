#include "rules/escalation_graph.h"

#include "base/text.h"
#include "rules/phrase.h"

/* A node's key is a prefix and a name. A subject's is its title. */
#define NAMESPACE_ACCOUNTS "accounts in "
#define NAMED_ACCOUNTS "accounts named "

struct graph_node {
	struct map_entry entry;
	struct graph_edge *first_into;
	/* The shortest to any way out, and to a critical one. */
	struct route routes[2];
	/* For a role that can be taken, until its own edges are added. */
	struct holding pending;
	/* For a namespace's accounts: what its bindings have taken of GRAPH_ATTEMPTS_PER_NAMESPACE. */
	size_t attempts;
};

DEFINE_PLAIN_LIST(node_queue, struct graph_node *)

static struct graph_node *find_node(const struct graph *graph, const char *key)
{
	return MAP_FIND(&graph->nodes, key, struct graph_node, entry);
}

static int make_node(struct graph *graph, const char *key, struct graph_node **node)
{
	if ((*node = find_node(graph, key)))
		return 0;
	*node = ARENA_NEW(&graph->arena, struct graph_node);
	key = arena_copy(&graph->arena, key);
	return *node && key ? map_add(&graph->nodes, &(*node)->entry, key) : error_no_memory();
}

static int add_edge(struct graph *graph, struct graph_edge made)
{
	struct graph_edge *edge = ARENA_NEW(&graph->arena, struct graph_edge);
	struct graph_edge **slot = edge ? LIST_ADD(&graph->edges) : NULL;

	if (!slot)
		return error_no_memory();
	*edge = made;
	*slot = edge;
	if (edge->to)
		edge->next_into = TAKE_AND_SET(edge->to->first_into, edge);
	return 0;
}

static int add_membership(struct graph *graph, const char *from, const char *to)
{
	struct graph_edge edge = {0};

	TRY(make_node(graph, from, &edge.from));
	TRY(make_node(graph, to, &edge.to));
	return add_edge(graph, edge);
}

/* The groups that hold every account are left out: a way out of theirs is reported once, as their own. */
static int add_memberships(struct graph *graph, const struct rbac_subject *subject)
{
	const char *namespace = text_after(subject->name, RBAC_ACCOUNTS_GROUP ":");

	if (subject->kind == RBAC_GROUP && namespace)
		return add_membership(graph, PHRASE(NAMESPACE_ACCOUNTS "%s", namespace), subject->title);
	if (subject->kind != RBAC_SERVICE_ACCOUNT)
		return 0;
	TRY(add_membership(graph, PHRASE(NAMESPACE_ACCOUNTS "%s", subject->namespace), subject->title));
	return add_membership(graph, PHRASE(NAMED_ACCOUNTS "%s", subject->name), subject->title);
}

/* An account that no binding names still has the rights of its namespace's group. */
static int find_account(struct graph *graph, const struct move *move, struct graph_node **node)
{
	const char *account = PHRASE("ServiceAccount %s/%s", move->namespace, move->name);
	const char *group = PHRASE("Group " RBAC_ACCOUNTS_GROUP ":%s", move->namespace);

	if (find_node(graph, group))
		TRY(add_membership(graph, account, group));
	*node = find_node(graph, account);
	return 0;
}

static int find_role(struct graph *graph, const struct move *move, struct node_queue *pending,
		     struct graph_node **node)
{
	const struct rbac_role *role = rbac_find_role(
		graph->finder.cluster->rbac, move->outcome == TO_ROLE ? move->namespace : "", move->name);

	if (!role)
		return 0;
	TRY(make_node(graph, PHRASE("role %zu in %s", role->index, move->namespace), node));
	if ((*node)->pending.role)
		return 0;
	(*node)->pending = (struct holding){.role = role, .namespace = move->namespace};
	return LIST_PUSH(pending, *node);
}

/* Leaves `node` NULL when nobody there has any right. */
static int find_target(struct graph *graph, const struct move *move, struct node_queue *pending,
		       struct graph_node **node)
{
	static const char *const prefixes[] = {[TO_NAMESPACE_ACCOUNTS] = NAMESPACE_ACCOUNTS,
					       [TO_NAMED_ACCOUNTS] = NAMED_ACCOUNTS,
					       [TO_USER] = "User ",
					       [TO_GROUP] = "Group "};

	if (move->outcome == TO_ACCOUNT)
		return find_account(graph, move, node);
	if (move->outcome == TO_CLUSTER_ROLE || move->outcome == TO_ROLE)
		return find_role(graph, move, pending, node);
	*node = find_node(graph,
			  PHRASE("%s%s", prefixes[move->outcome],
				 move->outcome == TO_NAMESPACE_ACCOUNTS ? move->namespace : move->name));
	return 0;
}

/* Keeps the worst way out and, unless that is critical, one edge to each node that may lead to a worse. */
static int add_holding(struct graph *graph, struct graph_node *from, const struct holding *holding,
		       struct node_queue *pending)
{
	const struct move *worst = NULL;
	bool reached_accounts = false;

	TRY(move_finder_find(&graph->finder, holding));
	LIST_EACH (move, &graph->finder.moves)
		if (outcome_severity(move->outcome) >
		    (worst ? outcome_severity(worst->outcome) : SEVERITY_INFO))
			worst = move;
	if (worst)
		TRY(add_edge(graph, (struct graph_edge){*holding, *worst, .from = from}));
	if (worst && outcome_severity(worst->outcome) == SEVERITY_CRITICAL)
		return 0;
	LIST_EACH (move, &graph->finder.moves) {
		struct graph_node *to = NULL;

		if (outcome_severity(move->outcome) != SEVERITY_INFO ||
		    (move->outcome == TO_NAMESPACE_ACCOUNTS && TAKE_AND_SET(reached_accounts, true)))
			continue;
		TRY(find_target(graph, move, pending, &to));
		if (to)
			TRY(add_edge(graph, (struct graph_edge){*holding, *move, from, .to = to}));
	}
	return 0;
}

/* Returns 1 when the binding's namespace can afford one more holder of its role. */
static int afford(struct graph *graph, const struct rbac_binding *binding)
{
	struct graph_node *namespace;
	size_t attempts = 0;

	TRY(move_finder_weigh(&graph->finder, binding->role, &attempts));
	if (attempts <= GRAPH_ATTEMPTS_PER_HOLDER)
		return 1;
	TRY(make_node(graph, PHRASE(NAMESPACE_ACCOUNTS "%s", binding->namespace), &namespace));
	if (namespace->attempts > GRAPH_ATTEMPTS_PER_NAMESPACE)
		return 0;
	namespace->attempts += attempts - GRAPH_ATTEMPTS_PER_HOLDER;
	return namespace->attempts <= GRAPH_ATTEMPTS_PER_NAMESPACE ? 1 : LIST_PUSH(&graph->left_out, binding);
}

static size_t route_index(enum severity severity)
{
	return severity == SEVERITY_CRITICAL;
}

struct route graph_route(const struct graph *graph, const struct graph_edge *edge, enum severity severity)
{
	struct route route =
		edge->to ? edge->to->routes[route_index(severity)] : (struct route){.last = edge};

	if (edge->to ? !route.first : outcome_severity(edge->move.outcome) < severity)
		return (struct route){0};
	route.first = edge;
	route.steps++;
	if (!route.blamed && edge->holding.subject &&
	    !escalation_trusts(graph->finder.cluster, edge->holding.subject))
		route.blamed = edge;
	return route;
}

const struct graph_edge *graph_next(const struct graph_edge *edge, enum severity severity)
{
	return edge->to ? edge->to->routes[route_index(severity)].first : NULL;
}

/* A membership costs no step, so it is followed at once; that keeps the queue in order of distance. */
static int settle(struct graph_node *node, struct route route, enum severity severity,
		  struct node_queue *queue)
{
	if (!route.first || node->routes[route_index(severity)].first)
		return 0;
	node->routes[route_index(severity)] = route;
	TRY(LIST_PUSH(queue, node));
	for (const struct graph_edge *edge = node->first_into; edge; edge = edge->next_into)
		if (!edge->move.power)
			TRY(settle(edge->from, route, severity, queue));
	return 0;
}

/* Breadth first, backwards from every way out at once. */
static int search(struct graph *graph, enum severity severity)
{
	CLEANUP_DONE(node_queue_done) struct node_queue queue = {0};

	LIST_EACH (edge, &graph->edges)
		if (!(*edge)->to)
			TRY(settle((*edge)->from, graph_route(graph, *edge, severity), severity, &queue));
	for (size_t i = 0; i < queue.count; i++)
		for (const struct graph_edge *edge = queue.items[i]->first_into; edge; edge = edge->next_into)
			if (edge->move.power)
				TRY(settle(edge->from, graph_route(graph, edge, severity), severity, &queue));
	return 0;
}

int graph_build(struct graph *graph)
{
	const struct rbac_subjects *subjects = rbac_subjects(graph->finder.cluster->rbac);
	CLEANUP_DONE(node_queue_done) struct node_queue pending = {0};
	struct graph_node *node;

	LIST_EACH (subject, subjects) {
		TRY(make_node(graph, (*subject)->title, &node));
		TRY(add_memberships(graph, *subject));
	}
	LIST_EACH (subject, subjects) {
		node = find_node(graph, (*subject)->title);
		LIST_EACH (binding, &(*subject)->bindings) {
			const struct holding holding = {*subject, *binding, (*binding)->role,
							(*binding)->namespace};

			if (holding.role && TRY(afford(graph, *binding)))
				TRY(add_holding(graph, node, &holding, &pending));
		}
	}
	for (size_t i = 0; i < pending.count; i++)
		TRY(add_holding(graph, pending.items[i], &pending.items[i]->pending, &pending));
	TRY(search(graph, SEVERITY_HIGH));
	return search(graph, SEVERITY_CRITICAL);
}

void graph_done(struct graph *graph)
{
	move_finder_done(&graph->finder);
	map_done(&graph->nodes);
	LIST_DONE(&graph->edges);
	LIST_DONE(&graph->left_out);
	arena_done(&graph->arena);
}
