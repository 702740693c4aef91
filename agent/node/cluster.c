#include "node/cluster.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "kube/watch.h"
#include "node/cluster_objects.h"
#include "node/events.h"

#define PROXY_LABEL "iam.gke.io/gke-metadata-server-enabled"

enum {
	/* A server may accept a watch and then fail it, and is not back until it has stopped doing that. */
	SETTLE_MS = 500,
	/* A control plane can be upgraded without one fault in a watch. */
	VERSION_REFRESH_MS = 3600000,
	VERSION_RETRY_MS = 30000,
	/* Some 10,000 values or 500 KiB of text: far more than a real pod has. */
	OBJECT_MEMORY_BUDGET = 2 << 20,
};

struct feed {
	struct cluster *cluster;
	char *selector;
	struct kube_watch_listener listener;
	struct kube_watch *watch;
};

struct cluster {
	struct loop *loop;
	struct kube_client *client;
	struct cluster_listener *listener;
	char *node_name;
	struct feed feeds[CLUSTER_RESOURCE_COUNT];
	struct cluster_objects objects;
	struct events *events;
	bool node_seen, proxied;
	/* What the log said last. */
	enum { LINK_UNTOLD, LINK_UP, LINK_LOST } link;
	struct loop_timer settle_timer, version_timer;
	struct kube_call version_call;
};

static struct cluster *cluster_of(struct kube_watch_listener *listener)
{
	return CONTAINER_OF(listener, struct feed, listener)->cluster;
}

static int put_pod(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	struct cluster *cluster = cluster_of(listener);
	const struct pod *pod;

	TRY(cluster_objects_put_pod(&cluster->objects, key, object, &pod));
	cluster->listener->pod_seen(cluster->listener, &pod->facts);
	return 0;
}

static void remove_pod(struct kube_watch_listener *listener, const char *key)
{
	cluster_objects_remove_pod(&cluster_of(listener)->objects, key);
}

static int put_namespace(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	(void)key;
	return cluster_objects_put_namespace(&cluster_of(listener)->objects, object);
}

static void remove_namespace(struct kube_watch_listener *listener, const char *key)
{
	cluster_objects_remove_namespace(&cluster_of(listener)->objects, key);
}

static int put_node(struct kube_watch_listener *listener, const char *key, json_t *object)
{
	struct cluster *cluster = cluster_of(listener);
	const bool proxied = text_equal(JSON_TEXT(object, "metadata", "labels", PROXY_LABEL), "true");

	(void)key;
	if (cluster->node_seen && proxied == cluster->proxied)
		return 0;
	cluster->node_seen = true;
	cluster->proxied = proxied;
	cluster->listener->proxy_seen(cluster->listener, proxied);
	return 0;
}

/* Its proxy does not stop with the Node object, so the last word stands. */
static void remove_node(struct kube_watch_listener *listener, const char *key)
{
	(void)listener, (void)key;
}

/* The bulk of most pods. No cross-check may read these. */
static const char *const unused_in_pods[] = {
	"managedFields",         "env", "envFrom", "command", "tolerations", "sources", "containerStatuses",
	"initContainerStatuses", NULL};

static const struct resource {
	const char *name;
	struct kube_query query;
	/* The field that must hold the node's name. */
	const char *node_field;
	struct kube_watch_listener listener;
} resources[CLUSTER_RESOURCE_COUNT] = {
	{"pods",
	 {.path = "/api/v1/pods", .unused_arrays = unused_in_pods},
	 "spec.nodeName",
	 {.put = put_pod, .removed = remove_pod}},
	{"namespaces",
	 {.path = "/api/v1/namespaces", .metadata_only = true, .relist_ms_per_object = 60},
	 NULL,
	 {.put = put_namespace, .removed = remove_namespace}},
	{"nodes",
	 {.path = "/api/v1/nodes", .metadata_only = true},
	 "metadata.name",
	 {.put = put_node, .removed = remove_node}},
};

static void on_version(struct kube_call *call, int result, struct kube_response *response)
{
	struct cluster *cluster = CONTAINER_OF(call, struct cluster, version_call);
	CLEANUP(json_decref) json_t *version = NULL;

	if (result < 0 || kube_response_json(response, &version) < 0)
		return;
	cluster->objects.cluster_minor = namespace_cluster_minor(JSON_TEXT(version, "gitVersion"));
	loop_timer_start(cluster->loop, &cluster->version_timer, VERSION_REFRESH_MS);
}

/* The server's version is what "latest" means in a namespace's labels. */
static void on_version_timer(struct loop_timer *timer)
{
	struct cluster *cluster = CONTAINER_OF(timer, struct cluster, version_timer);

	loop_timer_start(cluster->loop, timer, VERSION_RETRY_MS);
	kube_call_start(cluster->client, &cluster->version_call,
			&(struct kube_request){.path = "/version", .no_retry = true});
}

static void on_settled(struct loop_timer *timer)
{
	struct cluster *cluster = CONTAINER_OF(timer, struct cluster, settle_timer);

	log_info(cluster->link == LINK_LOST ? "the API server is back" : "watching the API server", "server",
		 kube_client_config(cluster->client)->server);
	if (!cluster->node_seen)
		log_warn(
			"the cluster has no node of this name, so no pod is cross-checked: check --node-name",
			"node", cluster->node_name);
	if (cluster->link == LINK_LOST)
		loop_timer_start(cluster->loop, &cluster->version_timer, 0);
	cluster->link = LINK_UP;
}

static void on_state(struct kube_watch_listener *listener, bool synced)
{
	struct cluster *cluster = cluster_of(listener);

	if (!synced) {
		loop_timer_stop(cluster->loop, &cluster->settle_timer);
		if (TAKE_AND_SET(cluster->link, LINK_LOST) != LINK_LOST)
			log_warn("lost the API server: the guard holds, and the cross-checks wait", "error",
				 error_message());
		return;
	}
	EACH (feed, cluster->feeds)
		if (!kube_watch_state(feed->watch).synced)
			return;
	loop_timer_start(cluster->loop, &cluster->settle_timer, SETTLE_MS);
}

static int start_feed(struct cluster *cluster, struct feed *feed, const struct resource *resource)
{
	struct kube_query query = resource->query;

	feed->cluster = cluster;
	feed->listener = resource->listener;
	feed->listener.state_changed = on_state;
	if (resource->node_field &&
	    !(feed->selector = text_format("%s=%s", resource->node_field, cluster->node_name)))
		return error_no_memory();
	query.field_selector = feed->selector;
	query.cached = true;
	query.memory_budget = OBJECT_MEMORY_BUDGET;
	return kube_watch_new(cluster->client, &query, &feed->listener, &feed->watch);
}

int cluster_new(struct loop *loop, const char *kubeconfig, const char *node_name,
		struct cluster_listener *listener, struct cluster **result)
{
	CLEANUP(cluster_free) struct cluster *cluster = malloc(sizeof(*cluster));
	struct kube_config *config;

	if (!cluster)
		return error_no_memory();
	*cluster = (struct cluster){
		.loop = loop,
		.listener = listener,
		.settle_timer.expired = on_settled,
		.version_timer.expired = on_version_timer,
		.version_call.done = on_version,
	};
	TRY(kube_config_load(&(struct kube_config_options){.path = kubeconfig, .ignore_home = true},
			     &config));
	TRY(kube_client_new(loop, config, &cluster->client));
	/* An empty name would select the pods that no node has. */
	if (!node_name || !*node_name)
		return error_set(-EINVAL, "the cross-checks need the node's name: give --node-name");
	if (!(cluster->node_name = strdup(node_name)))
		return error_no_memory();
	TRY(events_new(cluster->client, cluster->node_name, &events_default_pace, &cluster->events));
	loop_timer_start(loop, &cluster->version_timer, 0);
	for (size_t i = 0; i < CLUSTER_RESOURCE_COUNT; i++)
		TRY(start_feed(cluster, &cluster->feeds[i], &resources[i]));
	*result = TAKE(cluster);
	return 0;
}

void cluster_free(struct cluster *cluster)
{
	if (!cluster)
		return;
	EACH (feed, cluster->feeds) {
		kube_watch_free(feed->watch);
		free(feed->selector);
	}
	events_free(cluster->events);
	kube_client_free(cluster->client);
	loop_timer_stop(cluster->loop, &cluster->settle_timer);
	loop_timer_stop(cluster->loop, &cluster->version_timer);
	cluster_objects_done(&cluster->objects);
	free(cluster->node_name);
	free(cluster);
}

struct cluster_sync cluster_sync_state(const struct cluster *cluster)
{
	struct cluster_sync sync;

	for (size_t i = 0; i < CLUSTER_RESOURCE_COUNT; i++) {
		const struct kube_watch_state state = kube_watch_state(cluster->feeds[i].watch);

		sync.resources[i].resource = resources[i].name;
		sync.resources[i].synced = state.synced;
		sync.resources[i].errors = state.errors;
	}
	return sync;
}

void cluster_replay(const struct cluster *cluster)
{
	MAP_EACH (holder, &cluster->objects.pods, struct cluster_pod, entry)
		cluster->listener->pod_seen(cluster->listener, &holder->pod->facts);
	if (cluster->node_seen)
		cluster->listener->proxy_seen(cluster->listener, cluster->proxied);
}

int cluster_findings(const struct cluster *cluster, const struct policy *policy, struct findings *findings,
		     size_t *omitted)
{
	return cluster_objects_check(&cluster->objects, policy, findings, omitted);
}

void cluster_report_denial(struct cluster *cluster, const struct cluster_denial *denial)
{
	events_report(cluster->events, denial);
}
