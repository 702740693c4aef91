#include "fleet/nodes.h"

#include <string.h>

#include "base/bisect.h"
#include "base/text.h"
#include "kube/list.h"
#include "model/object.h"

#define NOT_RUNNING "its agent is not running"

struct reader {
	struct kube_visitor visitor;
	struct fleet_nodes *nodes;
};

static const char *find_obstacle(const json_t *node)
{
	const char *system = JSON_TEXT(node, "metadata", "labels", "kubernetes.io/os");

	return text_equal(system, "windows") ? "a Windows node" : object_serverless_node(node);
}

static int add_node(struct fleet_nodes *nodes, const char *name, const json_t *object)
{
	const json_t *info = JSON_AT(object, "status", "nodeInfo");
	const struct fleet_node read = {
		.name = arena_copy(&nodes->arena, name),
		.kernel = arena_copy(&nodes->arena, JSON_TEXT_OR_EMPTY(info, "kernelVersion")),
		.kubelet = arena_copy(&nodes->arena, JSON_TEXT_OR_EMPTY(info, "kubeletVersion")),
		.unsupported = find_obstacle(object),
		.ready = !object || object_true_condition(object, "Ready"),
	};

	return read.name && read.kernel && read.kubelet ? LIST_PUSH(&nodes->list, read) : error_no_memory();
}

int fleet_nodes_add(struct fleet_nodes *nodes, const char *name)
{
	return add_node(nodes, name, NULL);
}

static int visit_node(struct kube_visitor *visitor, json_t *object)
{
	return add_node(CONTAINER_OF(visitor, struct reader, visitor)->nodes,
			JSON_TEXT_OR_EMPTY(object, "metadata", "name"), object);
}

static int compare_nodes(const struct fleet_node *a, const struct fleet_node *b)
{
	return strcmp(a->name, b->name);
}

int fleet_nodes_read(struct kube_client *client, const char *selector, struct fleet_nodes *nodes)
{
	static const char *const unused[] = {"managedFields", "images", "addresses", "runtimeHandlers", NULL};
	struct reader reader = {{visit_node}, nodes};

	TRY_WITH(kube_list(client,
			   &(struct kube_query){.path = "/api/v1/nodes",
						.label_selector = selector,
						.unused_arrays = unused},
			   &reader.visitor),
		 "cannot list the nodes");
	LIST_SORT(&nodes->list, compare_nodes);
	return 0;
}

static const char *find_waiting_reason(const json_t *pod, const json_t *agent)
{
	const json_t *first = json_array_get(JSON_AT(pod, "status", "initContainerStatuses"), 0);

	return JSON_TEXT(first, "state", "waiting", "reason")
		       ?: JSON_TEXT(agent, "state", "waiting", "reason");
}

static int visit_agent(struct kube_visitor *visitor, json_t *pod)
{
	struct fleet_nodes *nodes = CONTAINER_OF(visitor, struct reader, visitor)->nodes;
	const char *name = JSON_TEXT_OR_EMPTY(pod, "spec", "nodeName");
	struct fleet_node *node = LIST_BISECT(&nodes->list, each, strcmp(each->name, name));
	const json_t *container = json_find(JSON_AT(pod, "status", "containerStatuses"), "name", "agent");
	const char *reason = find_waiting_reason(pod, container);

	if (!node)
		return 0;
	node->has_agent_pod = true;
	if (reason && !(node->waiting = arena_format(&nodes->arena, NOT_RUNNING ": %s", reason)))
		return error_no_memory();
	/* During an upgrade both pods lead to the one port, but the old one is about to go. */
	if (!JSON_AT(container, "state", "running") ||
	    (node->agent && JSON_AT(pod, "metadata", "deletionTimestamp")))
		return 0;
	node->agent = arena_copy(&nodes->arena, JSON_TEXT_OR_EMPTY(pod, "metadata", "name"));
	return node->agent ? 0 : error_no_memory();
}

int fleet_nodes_find_agents(struct kube_client *client, const char *namespace, struct fleet_nodes *nodes)
{
	static const char *const unused[] = {"managedFields", "containers",  "initContainers", "volumes",
					     "volumeMounts",  "tolerations", "conditions",     NULL};
	CLEANUP(free) char *path = text_format("/api/v1/namespaces/%s/pods", namespace);
	CLEANUP(free)
	char *only =
		nodes->list.count == 1 ? text_format("spec.nodeName=%s", nodes->list.items[0].name) : NULL;
	struct reader reader = {{visit_agent}, nodes};

	if (!path)
		return error_no_memory();
	if (!nodes->list.count)
		return 0;
	LIST_EACH (node, &nodes->list) {
		node->agent = node->waiting = NULL;
		node->has_agent_pod = false;
	}
	return TRY_WITH(kube_list(client,
				  &(struct kube_query){.path = path,
						       .field_selector = only,
						       .label_selector = AGENT_SELECTOR,
						       .unused_arrays = unused},
				  &reader.visitor),
			"cannot list the agents");
}

void fleet_nodes_done(struct fleet_nodes *nodes)
{
	LIST_DONE(&nodes->list);
	arena_done(&nodes->arena);
}

const char *fleet_node_explain(const struct fleet_node *node)
{
	return node->unsupported ?: node->waiting ?: node->has_agent_pod ? NOT_RUNNING : "it has no agent";
}
