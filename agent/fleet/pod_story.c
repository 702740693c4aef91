#include "fleet/pod_story.h"

#include <string.h>

#include "base/text.h"
#include "fleet/api.h"
#include "fleet/census.h"
#include "kube/list.h"
#include "model/object_name.h"

struct search {
	struct census census;
	struct pod_story *story;
};

struct event_reader {
	struct kube_visitor visitor;
	struct pod_story *story;
};

static int visit_status(struct census *census, const struct fleet_node *node, const json_t *status)
{
	struct pod_story *story = CONTAINER_OF(census, struct search, census)->story;
	const json_t *entry;
	size_t index;

	EACH (list, agent_status_pod_lists) {
		json_array_foreach (JSON_AT(status, *list), index, entry) {
			if (!text_equal(JSON_TEXT(entry, "name"), story->identity.name) ||
			    !text_equal(JSON_TEXT(entry, "namespace"), story->identity.namespace))
				continue;

			/* A StatefulSet's pods share a name. Their calls add up, and the live one has the
			 * say. */
			const struct calls calls = agent_status_calls(entry);

			calls_add(&story->calls, &calls);
			if (story->verdict[0] && !json_is_true(JSON_AT(entry, "running")))
				continue;
			story->identity = agent_status_identity(entry);
			TEXT_COPY(story->node, node->name);
			TEXT_COPY(story->verdict, JSON_TEXT(entry, "verdict"));
			TEXT_COPY(story->reason, JSON_TEXT(entry, "reason"));
		}
	}
	return 0;
}

/* A pod that is gone may have been on any node. */
static int ask_agents(struct kube_client *client, const char *agent_namespace, struct release *release,
		      struct pod_story *story)
{
	CLEANUP_DONE(fleet_nodes_done) struct fleet_nodes nodes = {0};
	CLEANUP_DONE(node_gaps_done) struct node_gaps gaps = {0};
	struct search search = {{.visit = visit_status, .gaps = &gaps}, story};

	TRY(release_read(client, agent_namespace, release));
	TRY(story->node[0] ? fleet_nodes_add(&nodes, story->node) : fleet_nodes_read(client, NULL, &nodes));
	TRY(fleet_nodes_find_agents(client, release->namespace, &nodes));
	TRY(census_take(&search.census, client, release, &nodes));
	if (story->verdict[0])
		return 0;
	LIST_EACH (gap, &gaps)
		if (!gap->unsupported)
			return error_set(-EIO, "node %s: %s", gap->node, gap->reason);
	return error_set(-ENOENT, "no agent has seen this pod run");
}

static void read_process(const char *message, struct calls *calls)
{
	const char *name = text_after(message, "Process \"");

	if (name)
		snprintf(calls->process, sizeof(calls->process), "%.*s", (int)strcspn(name, "\""), name);
}

static int visit_event(struct kube_visitor *visitor, json_t *event)
{
	struct pod_story *story = CONTAINER_OF(visitor, struct event_reader, visitor)->story;
	const bool denied = text_equal(JSON_TEXT(event, "reason"), "MetadataDenied");
	const json_int_t count = json_integer_value(JSON_AT(event, "count"));
	struct calls calls = {.last_ms = JSON_TIME_MS(event, "lastTimestamp")};

	if (!denied && !text_equal(JSON_TEXT(event, "reason"), "MetadataWouldBeDenied"))
		return 0;
	*(denied ? &calls.denied : &calls.would_deny) = count > 0 ? (uint64_t)count : 1;
	read_process(JSON_TEXT_OR_EMPTY(event, "message"), &calls);
	if (calls.last_ms >= story->calls.last_ms) {
		TEXT_COPY(story->verdict, verdict_name(denied ? VERDICT_GUARDED : VERDICT_OBSERVED));
		TEXT_COPY(story->reason, "no exemption covered it at its last Event");
	}
	calls_add(&story->calls, &calls);
	return 0;
}

static int read_events(struct kube_client *client, struct pod_story *story)
{
	CLEANUP(free) char *path = text_format("/api/v1/namespaces/%s/events", story->identity.namespace);
	CLEANUP(free)
	char *fields = text_format("involvedObject.kind=Pod,involvedObject.name=%s", story->identity.name);
	struct event_reader reader = {{visit_event}, story};

	if (!path || !fields)
		return error_no_memory();
	return TRY_WITH(kube_list(client, &(struct kube_query){.path = path, .field_selector = fields},
				  &reader.visitor),
			"cannot read the pod's Events");
}

int pod_story_read(struct kube_client *client, const char *agent_namespace, struct release *release,
		   struct pod_story *story)
{
	struct pod_identity *identity = &story->identity;
	CLEANUP(json_decref) json_t *pod = NULL;

	if (!object_name_is_valid(identity->namespace) || !object_name_is_valid(identity->name))
		return error_set(-EINVAL, "\"%s/%s\" is not a pod's name", identity->namespace,
				 identity->name);

	const int found =
		api_get(client, &pod, "/api/v1/namespaces/%s/pods/%s", identity->namespace, identity->name);

	if (found != -ENOENT && found != -EACCES)
		TRY(found);
	TEXT_COPY(story->node, JSON_TEXT(pod, "spec", "nodeName"));
	TEXT_COPY(identity->service_account, JSON_TEXT(pod, "spec", "serviceAccountName"));

	const int asked = ask_agents(client, agent_namespace, release, story);

	if (asked >= 0 || asked == -EINTR)
		return asked;
	TEXT_COPY(story->unasked, asked == -EACCES ? "you may not ask podfence's agents" : error_message());
	TRY(read_events(client, story));
	if (found == -ENOENT && !story->verdict[0])
		return error_set(-ENOENT, "namespace %s has no pod %s, and no Event tells of one",
				 identity->namespace, identity->name);
	return 0;
}
