#include "fleet/agent_status.h"

#include "base/text.h"

/* Far above a full node's status, and low enough for 32 answers at once. */
enum { STATUS_LIMIT = 8 << 20 };

const char *const agent_status_pod_lists[2] = {"pods", "history"};

int agent_status_ask(struct kube_client *client, const struct release *release, const struct fleet_node *node,
		     struct kube_call *call)
{
	CLEANUP(free)
	char *path = text_format("/api/v1/namespaces/%s/pods/%s:%ld/proxy/status", release->namespace,
				 node->agent, release->port);

	if (!path)
		return error_no_memory();
	return kube_call_start(
		client, call,
		&(struct kube_request){.path = path,
				       .accept = "*/*",
				       .headers = (const char *const[]){release->token_header, NULL},
				       .size_limit = STATUS_LIMIT});
}

int agent_status_parse(int result, const struct kube_response *response, json_t **status)
{
	CLEANUP(json_decref) json_t *document = NULL;

	TRY_WITH(result, "cannot ask its agent");
	TRY_WITH(kube_response_json(response, &document), "its agent's answer");
	if (!JSON_TEXT(document, "mode") || !JSON_TEXT(document, "policy", "hash") ||
	    !json_is_array(JSON_AT(document, "pods")))
		return error_set(-EBADMSG, "what answers on its agent's port is not podfence");
	*status = TAKE(document);
	return 0;
}

struct pod_identity agent_status_identity(const json_t *entry)
{
	struct pod_identity identity;

	TEXT_COPY(identity.uid, JSON_TEXT(entry, "uid"));
	TEXT_COPY(identity.namespace, JSON_TEXT(entry, "namespace"));
	TEXT_COPY(identity.name, JSON_TEXT(entry, "name"));
	TEXT_COPY(identity.service_account, JSON_TEXT(entry, "serviceAccount"));
	TEXT_COPY(identity.workload, JSON_TEXT(entry, "workload"));
	return identity;
}

static uint64_t count_of(const json_t *number)
{
	return json_integer_value(number) > 0 ? (uint64_t)json_integer_value(number) : 0;
}

uint64_t agent_status_denied(const json_t *entry, enum layer layer)
{
	return count_of(JSON_AT(entry, "denied", layer_name(layer)));
}

struct calls agent_status_calls(const json_t *entry)
{
	struct calls calls = {.admitted = count_of(JSON_AT(entry, "admitted")),
			      .last_ms = JSON_TIME_MS(entry, "lastSeen")};

	for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
		calls.denied += agent_status_denied(entry, layer);
		calls.would_deny += count_of(JSON_AT(entry, "wouldDeny", layer_name(layer)));
	}
	TEXT_COPY(calls.process, JSON_TEXT(entry, "process"));
	TEXT_COPY(calls.destination, JSON_TEXT(entry, "destination"));
	return calls;
}
