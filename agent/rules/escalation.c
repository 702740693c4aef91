/* rbac-escalation: for each subject and each of its bindings, the worst way out by the shortest chain. */
#include "rules/escalation.h"

#include "base/text.h"
#include "rules/escalation_text.h"
#include "rules/rbac_text.h"

/* A longer chain shows its start and its last step. */
enum { CHAIN_LIMIT = 8 };

struct chain {
	struct finding_step steps[CHAIN_LIMIT];
	struct phrase texts[CHAIN_LIMIT][3];
	size_t length;
};

static void add_step(struct chain *chain, const struct graph_edge *edge, const struct graph_edge *next)
{
	struct phrase *texts = chain->texts[chain->length];

	chain->steps[chain->length++] = (struct finding_step){
		escalation_action_text(edge, &texts[0]),
		escalation_grant_text(edge, &texts[1]),
		escalation_outcome_text(edge, next, &texts[2]),
	};
}

static void write_chain(struct chain *chain, const struct route *route, enum severity severity)
{
	const size_t shown = route->steps > CHAIN_LIMIT ? CHAIN_LIMIT - 2 : route->steps;

	for (const struct graph_edge *edge = route->first; chain->length < shown;
	     edge = graph_next(edge, severity))
		add_step(chain, edge, graph_next(edge, severity));
	if (shown == route->steps)
		return;

	struct phrase *texts = chain->texts[chain->length];

	chain->steps[chain->length++] = (struct finding_step){
		.action = phrase_append(&texts[0], "take %zu more steps", route->steps - shown - 1),
		.outcome = escalation_outcome_text(route->first, route->last, &texts[2]),
	};
	add_step(chain, route->last, NULL);
}

/* The rule to remove, where a role is fine but for that rule. Otherwise the binding is at fault. */
static int find_lone_rule(struct graph *graph, const struct graph_edge *edge, const struct rbac_rule **lone)
{
	const struct rbac_rule *rule = edge->move.power->rule;

	if (edge->to || edge->move.power->way->effect < EFFECT_RELABEL || rule->role->stock ||
	    edge->holding.role->rules.count == 1)
		return 0;
	TRY(move_finder_find(&graph->finder, &edge->holding));
	LIST_EACH (move, &graph->finder.moves)
		if (move->power->rule != rule && outcome_severity(move->outcome) >= SEVERITY_HIGH &&
		    move->outcome != OUT_PRIVILEGED_POD)
			return 0;
	*lone = rule;
	return 0;
}

/* Also gives the place to make the change. */
static int write_fix(struct graph *graph, const struct route *route, struct phrase *fix,
		     struct origin *origin)
{
	const struct holding *blamed = &route->blamed->holding;
	const struct rbac_rule *rule = NULL;

	*origin = blamed->binding->origin;
	if (route->last->move.outcome == OUT_PRIVILEGED_POD) {
		phrase_append(fix, "Give namespace %s the label pod-security.kubernetes.io/enforce=baseline",
			      route->last->move.namespace);
		return 0;
	}
	TRY(find_lone_rule(graph, route->blamed, &rule));
	if (rule) {
		*origin = rule->origin;
		phrase_append(fix, "Remove rule %zu from %s: %s", rule->number,
			      rbac_role_text(rule->role, RBAC_TEXT), rbac_rule_text(rule, RBAC_TEXT));
	} else {
		phrase_append(fix, "Remove %s from %s", blamed->subject->title,
			      rbac_binding_text(blamed->binding, RBAC_TEXT));
	}
	return 0;
}

static int report(struct graph *graph, const struct route *route, enum severity severity,
		  struct findings *findings)
{
	const struct holding *start = &route->first->holding;
	struct phrase message = {.text = ""}, fix = {.text = ""};
	struct chain chain = {.length = 0};
	struct origin origin;

	phrase_append(&message, "%s can ", start->subject->title);
	if (route->steps > 1) {
		phrase_append(&message, "take the rights of ");
		escalation_outcome_text(route->first, route->last, &message);
		phrase_append(&message, ", and with them ");
	}
	escalation_claim_text(&route->last->move, &message);
	write_chain(&chain, route, severity);
	TRY(write_fix(graph, route, &fix, &origin));
	if (!origin.file)
		origin = route->last->move.power->rule->origin;
	return findings_add(findings,
			    &(struct finding){
				    .check = "rbac-escalation",
				    .severity = outcome_severity(route->last->move.outcome),
				    .kind = rbac_subject_kind(start->subject),
				    .namespace = *start->subject->namespace ? start->subject->namespace
									    : start->namespace,
				    .name = start->subject->name,
				    .message = message.text,
				    .fix = fix.text,
				    .file = origin.file,
				    .line = origin.line,
				    .chain = chain.steps,
				    .chain_length = chain.length,
			    });
}

/* A subject that becomes itself gains nothing: the rest of such a chain is a finding of its own. */
static bool turns_back(const struct route *route, enum severity severity)
{
	const struct graph_edge *edge = route->first;

	for (size_t i = 0; i < CHAIN_LIMIT && (edge = graph_next(edge, severity)); i++)
		if (edge->holding.subject == route->first->holding.subject)
			return true;
	return false;
}

/* `edges` are those of one subject and binding. */
static int check_holding(struct graph *graph, struct graph_edge *const *edges, size_t count,
			 struct findings *findings)
{
	static const enum severity severities[] = {SEVERITY_CRITICAL, SEVERITY_HIGH};

	EACH (severity, severities) {
		struct route best = {0};

		for (size_t i = 0; i < count; i++) {
			const struct route route = edges[i]->move.power
							   ? graph_route(graph, edges[i], *severity)
							   : (struct route){0};

			if (route.first && (!best.first || route.steps < best.steps) &&
			    !turns_back(&route, *severity))
				best = route;
		}
		if (best.first)
			return report(graph, &best, *severity, findings);
	}
	return 0;
}

static bool continues(const struct graph_edge *edge, const struct holding *holding)
{
	return !edge->move.power ||
	       (edge->holding.subject == holding->subject && edge->holding.binding == holding->binding);
}

/* Padding a role must not hide what it grants. */
static int report_left_out(const struct rbac_binding *binding, struct findings *findings)
{
	return findings_add(
		findings,
		&(struct finding){
			.check = "rbac-escalation",
			.severity = SEVERITY_HIGH,
			.kind = *binding->namespace ? "RoleBinding" : "ClusterRoleBinding",
			.namespace = binding->namespace,
			.name = binding->name,
			.message = PHRASE(
				"Large roles are bound so often here that they are past the limit of %d pairs of a subject and a right, and may hide a way out",
				GRAPH_ATTEMPTS_PER_NAMESPACE),
			.fix = "Bind a group in place of many subjects, or name fewer objects in the role",
			.file = binding->origin.file,
			.line = binding->origin.line,
		});
}

int escalation_check(const struct escalation_cluster *cluster, struct findings *findings)
{
	CLEANUP_DONE(graph_done) struct graph graph = {.finder.cluster = cluster};

	TRY(graph_build(&graph));
	LIST_EACH (binding, &graph.left_out)
		TRY(report_left_out(*binding, findings));
	for (size_t first = 0, end; first < graph.edges.count; first = end) {
		const struct holding *holding = &graph.edges.items[first]->holding;

		for (end = first + 1; end < graph.edges.count && continues(graph.edges.items[end], holding);)
			end++;
		if (holding->subject && !escalation_trusts(cluster, holding->subject))
			TRY(check_holding(&graph, graph.edges.items + first, end - first, findings));
	}
	return 0;
}
