#include "fleet/witness.h"

#include <string.h>

#include "base/text.h"
#include "fleet/agent_status.h"

void witness_read_node(const json_t *status, struct node_evidence *node)
{
	TEXT_COPY(node->version, JSON_TEXT(status, "version"));
	TEXT_COPY(node->policy_hash, JSON_TEXT(status, "policy", "hash"));
	TEXT_COPY(node->mode, JSON_TEXT(status, "mode"));
	TEXT_COPY(node->cloud, JSON_TEXT(status, "cloud"));
	node->proxied = json_is_true(JSON_AT(status, "metadataProxy"));
}

const char *witness_find_problem(const json_t *status, const char *wanted_hash, char text[PROBLEM_SIZE])
{
	const char *problem = JSON_TEXT(status, "problem");

	if (json_is_true(JSON_AT(status, "enforcing")))
		return NULL;
	snprintf(text, PROBLEM_SIZE, "%s%s%s", problem ? "" : "its mode is ",
		 problem ?: JSON_TEXT_OR_EMPTY(status, "mode"),
		 text_equal(JSON_TEXT(status, "policy", "hash"), wanted_hash)
			 ? ""
			 : ", and the latest policy has yet to reach it");
	return text;
}

int witness_note_policy(const json_t *status, json_t *policies)
{
	static const char *const lists[] = {"exempt", "neverExempt"};
	const char *hash = JSON_TEXT_OR_EMPTY(status, "policy", "hash");
	const json_t *policy = JSON_AT(status, "policy");
	json_t *rule;
	size_t index;

	if (json_object_get(policies, hash))
		return 0;

	CLEANUP(json_decref)
	json_t *copy =
		json_pack("{sO sO? so? so?}", "mode", JSON_AT(status, "mode"), "observe",
			  JSON_AT(policy, "observe"), lists[0], json_deep_copy(JSON_AT(policy, lists[0])),
			  lists[1], json_deep_copy(JSON_AT(policy, lists[1])));

	/* Those are one node's. */
	EACH (list, lists)
		json_array_foreach (JSON_AT(copy, *list), index, rule)
			json_object_del(rule, "calls");
	return json_object_set(policies, hash, copy) < 0 ? error_no_memory() : 0;
}

/* The control must reach the service itself, but a proxy would answer it on the pod network. */
bool witness_uses_host_network(const struct node_evidence *node, enum witness_role role)
{
	return role == WITNESS_HOST_NETWORK || (role == WITNESS_CONTROL && node->proxied);
}

int witness_make_arguments(const json_t *status, enum witness_role role, uint16_t fence_port, json_t **result)
{
	CLEANUP(json_decref)
	json_t *arguments = json_pack("[ssss]", "probe", "--output=json",
				      "--output-file=/dev/termination-log", "--timeout=3s");
	const bool past_proxy = role == WITNESS_POD && json_is_true(JSON_AT(status, "metadataProxy"));
	char text[DESTINATION_TEXT_SIZE];
	const json_t *listed;
	size_t index;

	if (!json_array_size(JSON_AT(status, "destinations")))
		return error_set(-EBADMSG, "its agent names no destination");
	json_array_foreach (JSON_AT(status, "destinations"), index, listed) {
		struct destination destination;

		TRY_WITH(destination_parse(json_string_value(listed) ?: "", &destination),
			 "its agent's destinations");
		if (past_proxy && !destination_port_count(&destination))
			TRY(destination_add_port(&destination, fence_port));
		if (json_array_append_new(arguments, json_sprintf("--destination=%s",
								  destination_format(&destination, text))) <
		    0)
			return error_no_memory();
	}
	*result = TAKE(arguments);
	return 0;
}

int witness_read_outcome(const struct errand_outcome *outcome, struct witness *witness)
{
	CLEANUP(json_decref)
	json_t *document = outcome->failure ? NULL : json_loads(outcome->message, 0, NULL);
	const json_t *entry;
	size_t index;

	json_array_foreach (JSON_AT(document, "destinations"), index, entry) {
		struct sighting *sighting = LIST_ADD(&witness->sightings);

		if (!sighting)
			return error_no_memory();
		TEXT_COPY(sighting->destination, JSON_TEXT(entry, "destination"));
		TEXT_COPY(sighting->result, JSON_TEXT(entry, "result"));
	}
	if (outcome->failure)
		TEXT_COPY(witness->failure, outcome->failure);
	else if (!witness->sightings.count)
		snprintf(witness->failure, PROBLEM_SIZE, "it exited with %d: %.*s", outcome->exit_code,
			 (int)strcspn(outcome->message, "\n"), outcome->message);
	return 0;
}

void witness_read_counters(const json_t *before, const json_t *status, const char *namespace, const char *pod,
			   struct witness *witness)
{
	const uint64_t unnamed = agent_status_denied(JSON_AT(status, "unattributed"), LAYER_FENCE);
	const uint64_t unnamed_before = agent_status_denied(JSON_AT(before, "unattributed"), LAYER_FENCE);
	const json_t *entry;
	size_t index;

	json_array_foreach (JSON_AT(status, "pods"), index, entry)
		if (text_equal(JSON_TEXT(entry, "name"), pod) &&
		    text_equal(JSON_TEXT(entry, "namespace"), namespace))
			for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
				witness->denied[layer] = agent_status_denied(entry, layer);
	witness->unnamed_drops = unnamed > unnamed_before ? unnamed - unnamed_before : 0;
}
