#include "control/hold.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/words.h"
#include "control/hold_nodes.h"
#include "report/prometheus.h"
#include "rules/installation.h"

/* The chart's ConfigMap of the nodes whose agent has been ready: each key is this prefix, which is the
 * format's version, and a node's UID. Its value is the node's name. */
#define RECORD_NAME "podfence-guarded-nodes"
#define RECORD_PREFIX "v1."

enum {
	RECORD_KEY_SIZE = sizeof(RECORD_PREFIX) + HOLD_UID_SIZE,
	RECHECK_MS = 10000,
	TAINT_PATIENCE_MS = 300000
};

enum standing { STANDING_FREE, STANDING_HELD, STANDING_OVERDUE };

struct hold {
	struct feature feature;
	const struct feature_context *context;
	struct hold_options options;
	struct hold_nodes nodes;
	struct mirror policy_map, record;
	/* The last good one, or NULL. */
	struct policy *policy;
	struct reconciler reconciler;
	bool recorded_last;
};

static const char *record_key(const struct hold_node *node, char key[RECORD_KEY_SIZE])
{
	snprintf(key, RECORD_KEY_SIZE, RECORD_PREFIX "%s", node->uid);
	return key;
}

static bool is_recorded(const struct hold *hold, const struct hold_node *node)
{
	char key[RECORD_KEY_SIZE];

	return JSON_AT(hold->record.object, "data", record_key(node, key));
}

static bool is_holding(const struct hold *hold)
{
	return hold->options.hold_ms && hold->nodes.daemon_set.object && hold->policy &&
	       hold->policy->mode == POLICY_ENFORCE;
}

static int64_t time_left_ms(const struct hold *hold, const struct hold_node *node)
{
	return node->joined_ms + hold->options.hold_ms - clock_monotonic_ms();
}

static enum standing standing_of(const struct hold *hold, const struct hold_node *node)
{
	if (!is_holding(hold) || !node->covered || node->guarded || is_recorded(hold, node) ||
	    !hold_node_is_new(&hold->nodes, node))
		return STANDING_FREE;
	return time_left_ms(hold, node) > 0 ? STANDING_HELD : STANDING_OVERDUE;
}

/* A binding names no service account, so a namespace in which any pod may be exempt is not held. Nor is what
 * a node needs to start, whatever the policy says. */
static bool is_guarded_pod(const struct hold *hold, const struct review *review)
{
	const struct policy_subject subject = {.namespace = review->namespace, .pod = review->name};
	const bool is_mirror =
		JSON_AT(review->object, "metadata", "annotations", "kubernetes.io/config.mirror") &&
		words_in_json(JSON_AT(review->user_info, "groups"), "system:nodes");

	return !is_mirror && !IS_ONE_OF(review->namespace, "kube-system", hold->context->namespace) &&
	       !policy_may_exempt_in(hold->policy, review->namespace) &&
	       policy_decide(hold->policy, &subject).verdict == VERDICT_GUARDED;
}

static int review_placement(struct feature *feature, struct review *review)
{
	const struct hold *hold = CONTAINER_OF(feature, struct hold, feature);
	const bool is_pod = text_equal(review->resource, "pods") && !*review->subresource;
	const char *name = is_pod ? JSON_TEXT_OR_EMPTY(review->object, "spec", "nodeName")
				  : JSON_TEXT_OR_EMPTY(review->object, "target", "name");
	const struct hold_node *node = MAP_FIND(&hold->nodes.nodes, name, struct hold_node, entry);
	char left[CLOCK_TEXT_SIZE];

	if (review->operation != REVIEW_CREATE || !*name || !is_holding(hold) ||
	    !is_guarded_pod(hold, review))
		return 0;
	/* Such a pod would be the first to start, once a node of that name joins. */
	if (!node && hold_nodes_are_current(&hold->nodes))
		review_deny(review, "node %s has not joined the cluster, so podfence does not guard it yet",
			    name);
	else if (node && standing_of(hold, node) == STANDING_HELD)
		review_deny(
			review,
			"node %s is new, and podfence does not guard it yet; it takes this pod once its agent is "
			"ready, or in %s",
			name, clock_format_span(time_left_ms(hold, node) + MS_PER_SECOND, left));
	return 0;
}

static void on_policy(struct mirror *mirror)
{
	struct hold *hold = CONTAINER_OF(mirror, struct hold, policy_map);
	const char *text = JSON_TEXT(mirror->object, "data", INSTALLATION_POLICY_KEY);
	struct policy *policy = NULL;

	if (text && policy_parse(INSTALLATION_POLICY_KEY, text, strlen(text), &policy) < 0)
		log_error("the policy is refused, so the last good one stays", "error", error_message());
	else
		policy_free(TAKE_AND_SET(hold->policy, policy));
}

static void on_record(struct mirror *mirror)
{
	reconciler_wake(&CONTAINER_OF(mirror, struct hold, record)->reconciler, 0);
}

/* Fills a merge patch for the record's data. */
static int find_record_changes(const struct hold *hold, json_t *changes)
{
	json_t *data = JSON_AT(hold->record.object, "data");
	char buffer[RECORD_KEY_SIZE];
	const json_t *name;
	const char *key;

	MAP_EACH (node, &hold->nodes.nodes, struct hold_node, entry)
		if (node->guarded && !is_recorded(hold, node) && hold_node_is_new(&hold->nodes, node) &&
		    json_object_set_new(changes, record_key(node, buffer), json_string(node->name)) < 0)
			return error_no_memory();
	json_object_foreach (data, key, name) {
		const struct hold_node *node =
			MAP_FIND(&hold->nodes.nodes, json_string_value(name) ?: "", struct hold_node, entry);
		const char *uid = text_after(key, RECORD_PREFIX);

		if (uid && hold_nodes_are_current(&hold->nodes) && !(node && text_equal(node->uid, uid)) &&
		    json_object_set_new(changes, key, json_null()) < 0)
			return error_no_memory();
	}
	return 0;
}

/* The tests make the patch fail if the node or its taints have changed. */
static int remove_taint(struct hold *hold, struct hold_node *node)
{
	CLEANUP(free) char *path = text_format("/api/v1/nodes/%s", node->name);
	const int index = node->taint_index;

	if (!path)
		return error_no_memory();
	node->untainted_ms = clock_monotonic_ms();
	if (!hold->reconciler.failing)
		log_info("removing the startup taint", "node", node->name);
	return reconciler_patch(&hold->reconciler, path, KUBE_JSON_PATCH,
				json_pack("[{ss ss ss} {ss so ss} {ss so}]", "op", "test", "path",
					  "/metadata/uid", "value", node->uid, "op", "test", "path",
					  json_sprintf("/spec/taints/%d/key", index), "value",
					  HOLD_STARTUP_TAINT, "op", "remove", "path",
					  json_sprintf("/spec/taints/%d", index)));
}

static struct hold_node *next_to_untaint(const struct hold *hold)
{
	struct hold_node *next = NULL;

	MAP_EACH (node, &hold->nodes.nodes, struct hold_node, entry)
		if (node->taint_index >= 0 && (node->guarded || !node->covered || is_recorded(hold, node)) &&
		    (!node->untainted_ms || clock_monotonic_ms() - node->untainted_ms >= MS_PER_SECOND) &&
		    (!next || node->untainted_ms < next->untainted_ms))
			next = node;
	return hold->options.remove_taint && hold->nodes.daemon_set.object ? next : NULL;
}

static int step(struct reconciler *reconciler)
{
	struct hold *hold = CONTAINER_OF(reconciler, struct hold, reconciler);
	CLEANUP(json_decref) json_t *changes = json_object();

	reconciler_wake(reconciler, RECHECK_MS);
	hold_nodes_match_agents(&hold->nodes);
	if (!lease_is_held(hold->context->lease))
		return 0;

	struct hold_node *tainted = next_to_untaint(hold);

	if (hold->record.object)
		TRY(find_record_changes(hold, changes));
	/* In turns, so that neither kind of write can hold up the other by failing. */
	hold->recorded_last = json_object_size(changes) > 0 && !(tainted && hold->recorded_last);
	if (hold->recorded_last)
		return reconciler_patch(reconciler, hold->record.path, KUBE_MERGE_PATCH,
					json_pack("{sO}", "data", changes));
	return tainted ? remove_taint(hold, tainted) : 0;
}

static void on_leading(struct feature *feature, bool leading)
{
	(void)leading;
	reconciler_wake(&CONTAINER_OF(feature, struct hold, feature)->reconciler, 0);
}

static const char *unready(const struct feature *feature)
{
	const struct hold *hold = CONTAINER_OF(feature, struct hold, feature);
	const bool known = hold_nodes_are_known(&hold->nodes) &&
			   (!hold->options.hold_ms ||
			    (mirror_is_known(&hold->policy_map) && mirror_is_known(&hold->record)));

	return known ? NULL : "the nodes and their agents are not listed yet";
}

static void write_standing(const struct hold *hold, struct metric metric, enum standing standing)
{
	MAP_EACH (node, &hold->nodes.nodes, struct hold_node, entry)
		if (standing_of(hold, node) == standing)
			METRIC_SAMPLE(metric, 1, "node", node->name);
}

static int write_metrics(const struct feature *feature, FILE *out)
{
	const struct hold *hold = CONTAINER_OF(feature, struct hold, feature);

	if (unready(feature))
		return 0;
	write_standing(hold,
		       metric_begin(out, "podfence_node_held", "A new node that takes no guarded pods yet."),
		       STANDING_HELD);
	write_standing(hold,
		       metric_begin(out, "podfence_node_hold_expired",
				    "A node that takes pods although its agent has never been ready."),
		       STANDING_OVERDUE);
	return 0;
}

static void hold_free(struct feature *feature)
{
	struct hold *hold = CONTAINER_OF(feature, struct hold, feature);

	hold_nodes_done(&hold->nodes);
	mirror_done(&hold->policy_map);
	mirror_done(&hold->record);
	reconciler_done(&hold->reconciler);
	policy_free(hold->policy);
	free(hold);
}

DEFINE_CLEANUP(struct feature, hold_free)

int hold_new(const struct feature_context *context, struct hold_options options, struct feature **result)
{
	static const struct webhook webhooks[] = {{.name = "new-nodes", .review = review_placement}, {0}};
	static const struct feature_type holding = {"new-nodes", webhooks,      on_leading,
						    unready,     write_metrics, hold_free},
					 untainting = {"startup-taint", NULL, on_leading,
						       unready,         NULL, hold_free};
	struct hold *hold = malloc(sizeof(*hold));

	if (!hold)
		return error_no_memory();
	*hold = (struct hold){
		.feature.type = options.hold_ms ? &holding : &untainting,
		.context = context,
		.options = options,
		.nodes = {.reconciler = &hold->reconciler,
			  .patience_ms = options.hold_ms ?: TAINT_PATIENCE_MS},
		.policy_map.changed = on_policy,
		.record.changed = on_record,
		.reconciler = {.step = step,
			       .purpose = "record a guarded node, or remove its taint",
			       .client = context->client},
	};

	CLEANUP(hold_free) struct feature *feature = &hold->feature;

	TRY(hold_nodes_start(&hold->nodes, context));
	if (options.hold_ms) {
		TRY(mirror_start(&hold->policy_map, context->client, "/api/v1", context->namespace,
				 "configmaps", INSTALLATION_NAME));
		TRY(mirror_start(&hold->record, context->client, "/api/v1", context->namespace, "configmaps",
				 RECORD_NAME));
	}
	*result = TAKE(feature);
	return 0;
}
