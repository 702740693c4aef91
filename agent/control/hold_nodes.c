#include "control/hold_nodes.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "control/hold.h"
#include "model/object.h"
#include "rules/installation.h"
#include "rules/placement.h"

/* Changes that come together are acted on together. */
enum { BATCH_MS = 20 };

struct ready_agent {
	struct map_entry entry;
	char *key, *node;
	int64_t created_ms, ready_ms;
};

static int64_t creation_time(const json_t *object)
{
	return JSON_TIME_MS(object, "metadata", "creationTimestamp");
}

static void place(const struct hold_nodes *nodes, struct hold_node *node)
{
	CLEANUP(json_decref) json_t *facts = json_loads(node->placement, 0, NULL);

	node->covered = placement_covers(JSON_AT(nodes->daemon_set.object, "spec", "template", "spec"),
					 node->name, JSON_AT(facts, "labels"), JSON_AT(facts, "taints"));
}

static void on_daemon_set(struct mirror *mirror)
{
	struct hold_nodes *nodes = CONTAINER_OF(mirror, struct hold_nodes, daemon_set);
	json_t *spec = JSON_AT(mirror->object, "spec", "template", "spec");

	/* Its status changes with each agent's. */
	if (!json_equal(spec, nodes->placed_by)) {
		json_decref(TAKE_AND_SET(nodes->placed_by, json_incref(spec)));
		MAP_EACH (node, &nodes->nodes, struct hold_node, entry)
			place(nodes, node);
	}
	reconciler_wake(nodes->reconciler, BATCH_MS);
}

static void on_node_removed(struct kube_watch_listener *listener, const char *key)
{
	struct hold_nodes *nodes = CONTAINER_OF(listener, struct hold_nodes, node_listener);
	struct hold_node *node = MAP_FIND(&nodes->nodes, key, struct hold_node, entry);

	if (!node)
		return;
	map_remove(&nodes->nodes, &node->entry);
	free(node->placement);
	free(node);
	reconciler_wake(nodes->reconciler, BATCH_MS);
}

static int add_node(struct hold_nodes *nodes, const char *name, const json_t *object,
		    struct hold_node **result)
{
	const size_t size = strlen(name) + 1;
	CLEANUP(free) struct hold_node *node = calloc(1, sizeof(*node) + size);

	if (!node)
		return error_no_memory();
	memcpy(node->name, name, size);
	TEXT_COPY(node->uid, JSON_TEXT(object, "metadata", "uid"));
	node->created_ms = creation_time(object);
	node->joined_ms = clock_monotonic_ms() - MAX(0, clock_wall_ms() - node->created_ms);
	on_node_removed(&nodes->node_listener, name);
	TRY(map_add(&nodes->nodes, &node->entry, node->name));
	*result = TAKE(node);
	return 0;
}

static int find_startup_taint(const json_t *taints)
{
	const json_t *taint;
	size_t index;

	json_array_foreach (taints, index, taint)
		if (text_equal(JSON_TEXT(taint, "key"), HOLD_STARTUP_TAINT))
			return (int)index;
	return -1;
}

static int on_node(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	struct hold_nodes *nodes = CONTAINER_OF(listener, struct hold_nodes, node_listener);
	struct hold_node *node = MAP_FIND(&nodes->nodes, key, struct hold_node, entry);
	json_t *taints = JSON_AT(object, "spec", "taints");
	CLEANUP(json_decref)
	json_t *facts =
		json_pack("{sO* sO*}", "labels", JSON_AT(object, "metadata", "labels"), "taints", taints);
	CLEANUP(free) char *placement = json_dumps(facts, JSON_COMPACT);

	if (!placement)
		return error_no_memory();
	if (!node || !text_equal(node->uid, JSON_TEXT(object, "metadata", "uid")))
		TRY(add_node(nodes, key, object, &node));
	if (text_equal(node->placement, placement))
		return 0;
	free(node->placement);
	node->placement = TAKE(placement);
	node->taint_index = find_startup_taint(taints);
	place(nodes, node);
	reconciler_wake(nodes->reconciler, BATCH_MS);
	return 0;
}

static void agent_free(struct ready_agent *agent)
{
	free(agent->key);
	free(agent->node);
	free(agent);
}

DEFINE_CLEANUP(struct ready_agent, agent_free)

static void on_agent_removed(struct kube_watch_listener *listener, const char *key)
{
	struct hold_nodes *nodes = CONTAINER_OF(listener, struct hold_nodes, agent_listener);
	struct ready_agent *agent = MAP_FIND(&nodes->agents, key, struct ready_agent, entry);

	if (!agent)
		return;
	map_remove(&nodes->agents, &agent->entry);
	agent_free(agent);
}

/* A pod that was left by an earlier node of the same name says nothing of this one. */
static void match(const struct hold_nodes *nodes, const struct ready_agent *agent)
{
	struct hold_node *node = MAP_FIND(&nodes->nodes, agent->node, struct hold_node, entry);

	if (node)
		node->guarded |= MAX(agent->created_ms, agent->ready_ms) >= node->created_ms ||
				 clock_monotonic_ms() - node->joined_ms >= nodes->patience_ms;
}

static int on_agent(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	struct hold_nodes *nodes = CONTAINER_OF(listener, struct hold_nodes, agent_listener);
	const json_t *ready = object_true_condition(object, "Ready");

	on_agent_removed(listener, key);
	if (!ready)
		return 0;

	CLEANUP(agent_free) struct ready_agent *agent = malloc(sizeof(*agent));

	if (!agent)
		return error_no_memory();
	*agent = (struct ready_agent){.key = strdup(key),
				      .node = strdup(JSON_TEXT_OR_EMPTY(object, "spec", "nodeName")),
				      .created_ms = creation_time(object),
				      .ready_ms = JSON_TIME_MS(ready, "lastTransitionTime")};
	TRY(agent->key && agent->node ? map_add(&nodes->agents, &agent->entry, agent->key)
				      : error_no_memory());
	match(nodes, TAKE(agent));
	reconciler_wake(nodes->reconciler, BATCH_MS);
	return 0;
}

void hold_nodes_match_agents(struct hold_nodes *nodes)
{
	MAP_EACH (agent, &nodes->agents, struct ready_agent, entry)
		match(nodes, agent);
}

static void on_nodes_state(struct kube_watch_listener *listener, bool synced)
{
	struct hold_nodes *nodes = CONTAINER_OF(listener, struct hold_nodes, node_listener);

	mirror_log_state("/api/v1/nodes", synced, &nodes->nodes_failing);
	hold_nodes_match_agents(nodes);
	reconciler_wake(nodes->reconciler, 0);
}

static void on_agents_state(struct kube_watch_listener *listener, bool synced)
{
	struct hold_nodes *nodes = CONTAINER_OF(listener, struct hold_nodes, agent_listener);

	mirror_log_state(nodes->agents_path, synced, &nodes->agents_failing);
	reconciler_wake(nodes->reconciler, 0);
}

int hold_nodes_start(struct hold_nodes *nodes, const struct feature_context *context)
{
	static const char *const unused_in_nodes[] = {"managedFields",   "images",       "conditions",
						      "volumesAttached", "volumesInUse", NULL};
	static const char *const unused_in_pods[] = {
		"managedFields",         "containers", "initContainers", "volumes", "containerStatuses",
		"initContainerStatuses", NULL};

	nodes->node_listener = (struct kube_watch_listener){on_node, on_node_removed, on_nodes_state};
	nodes->agent_listener = (struct kube_watch_listener){on_agent, on_agent_removed, on_agents_state};
	nodes->daemon_set.changed = on_daemon_set;
	if (!(nodes->agents_path = text_format("/api/v1/namespaces/%s/pods", context->namespace)))
		return error_no_memory();
	TRY(mirror_start(&nodes->daemon_set, context->client, "/apis/apps/v1", context->namespace,
			 "daemonsets", INSTALLATION_NAME));
	TRY(kube_watch_new(context->client,
			   &(struct kube_query){.path = "/api/v1/nodes", .unused_arrays = unused_in_nodes},
			   &nodes->node_listener, &nodes->node_watch));
	return kube_watch_new(context->client,
			      &(struct kube_query){.path = nodes->agents_path,
						   .label_selector = AGENT_SELECTOR,
						   .unused_arrays = unused_in_pods},
			      &nodes->agent_listener, &nodes->agent_watch);
}

void hold_nodes_done(struct hold_nodes *nodes)
{
	kube_watch_free(nodes->node_watch);
	kube_watch_free(nodes->agent_watch);
	mirror_done(&nodes->daemon_set);
	MAP_EACH (node, &nodes->nodes, struct hold_node, entry)
		on_node_removed(&nodes->node_listener, node->name);
	MAP_EACH (agent, &nodes->agents, struct ready_agent, entry)
		on_agent_removed(&nodes->agent_listener, agent->key);
	map_done(&nodes->nodes);
	map_done(&nodes->agents);
	json_decref(nodes->placed_by);
	free(nodes->agents_path);
}

bool hold_nodes_are_known(const struct hold_nodes *nodes)
{
	return mirror_is_known(&nodes->daemon_set) && kube_watch_state(nodes->node_watch).listed &&
	       kube_watch_state(nodes->agent_watch).listed;
}

bool hold_nodes_are_current(const struct hold_nodes *nodes)
{
	return kube_watch_state(nodes->node_watch).synced;
}

bool hold_node_is_new(const struct hold_nodes *nodes, const struct hold_node *node)
{
	return nodes->daemon_set.object && node->created_ms >= creation_time(nodes->daemon_set.object);
}
