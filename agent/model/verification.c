#include "model/verification.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

#define PRIMARY METADATA_ADDRESS ":80"

static const char *const descriptions[] = {[WITNESS_POD] = "the guarded pod",
					   [WITNESS_HOST_NETWORK] = "the guarded hostNetwork pod",
					   [WITNESS_CONTROL] = "the exempt control"};

void node_evidence_conclude(struct node_evidence *node, enum node_result result, const char *format, ...)
{
	va_list arguments;

	node->result = result;
	va_start(arguments, format);
	vsnprintf(node->detail, sizeof(node->detail), format, arguments);
	va_end(arguments);
}

bool sighting_is_reachable(const struct sighting *sighting)
{
	return text_equal(sighting->result, "reachable");
}

static const char *result_at(const struct witness *witness, const char *destination)
{
	LIST_EACH (sighting, &witness->sightings)
		if (text_equal(sighting->destination, destination))
			return sighting->result;
	return "not tried";
}

/* Behind a proxy, such a pod's connect() is let through, and the fence drops in silence. */
static enum layer stopping_layer(const struct node_evidence *node, enum witness_role role)
{
	return node->proxied && role == WITNESS_POD ? LAYER_FENCE : LAYER_REFUSE;
}

static bool is_counted(const struct node_evidence *node, enum witness_role role)
{
	const struct witness *witness = &node->witnesses[role];
	const enum layer layer = stopping_layer(node, role);

	return witness->denied[layer] || (layer == LAYER_FENCE && witness->unnamed_drops);
}

bool node_evidence_is_counted(const struct node_evidence *node)
{
	return is_counted(node, WITNESS_POD) && is_counted(node, WITNESS_HOST_NETWORK);
}

static bool find_leak(struct node_evidence *node)
{
	for (enum witness_role role = 0; role < WITNESS_CONTROL; role++) {
		LIST_EACH (sighting, &node->witnesses[role].sightings) {
			if (sighting_is_reachable(sighting)) {
				node_evidence_conclude(node, NODE_LEAKS, "%s reached %s", descriptions[role],
						       sighting->destination);
				return true;
			}
		}
	}
	return false;
}

static bool find_failed_witness(struct node_evidence *node)
{
	for (enum witness_role role = 0; role < WITNESS_COUNT; role++) {
		if (!node->witnesses[role].sightings.count) {
			node_evidence_conclude(node, NODE_UNPROVED, "%s gave no result: %s",
					       descriptions[role], node->witnesses[role].failure);
			return true;
		}
	}
	return false;
}

/* An IPv6 address stands in for the IPv4 one only where pods have no IPv4 at all. */
static bool find_dead_control(struct node_evidence *node)
{
	const struct witness *control = &node->witnesses[WITNESS_CONTROL];
	const char *primary = result_at(control, PRIMARY);

	LIST_EACH (sighting, &control->sightings)
		if (sighting_is_reachable(sighting) &&
		    (text_equal(sighting->destination, PRIMARY) ||
		     (text_equal(primary, "no route") && sighting->destination[0] == '[')))
			return false;
	node_evidence_conclude(node, NODE_UNPROVED,
			       "%s did not reach " PRIMARY " (%s), and an absent service is no proof",
			       descriptions[WITNESS_CONTROL], primary);
	return true;
}

static bool find_unproved_block(struct node_evidence *node, enum witness_role role)
{
	LIST_EACH (served, &node->witnesses[WITNESS_CONTROL].sightings) {
		const char *result = result_at(&node->witnesses[role], served->destination);

		if (sighting_is_reachable(served) && stopping_layer(node, role) == LAYER_REFUSE &&
		    !text_equal(result, "blocked")) {
			node_evidence_conclude(node, NODE_UNPROVED, "%s was not refused at %s (%s)",
					       descriptions[role], served->destination, result);
			return true;
		}
	}
	if (is_counted(node, role))
		return false;
	node_evidence_conclude(node, NODE_UNPROVED,
			       "the %s counter did not rise for %s, so something else may have stopped it",
			       layer_name(stopping_layer(node, role)), descriptions[role]);
	return true;
}

void node_evidence_judge(struct node_evidence *node, const char *problem)
{
	if (find_leak(node)) {
		const size_t used = strlen(node->detail);

		if (problem)
			snprintf(node->detail + used, sizeof(node->detail) - used, ": %s", problem);
	} else if (problem) {
		node_evidence_conclude(node, NODE_NOT_ENFORCING, "%s", problem);
	} else if (!find_failed_witness(node) && !find_dead_control(node) &&
		   !find_unproved_block(node, WITNESS_POD) &&
		   !find_unproved_block(node, WITNESS_HOST_NETWORK)) {
		node_evidence_conclude(node, NODE_PROVED, "%s", "");
	}
}

size_t verification_count(const struct verification *verification, enum node_result result)
{
	size_t count = 0;

	LIST_EACH (node, &verification->nodes)
		count += node->result == result;
	return count;
}

enum verification_result verification_conclude(const struct verification *verification)
{
	const size_t proved = verification_count(verification, NODE_PROVED);
	const size_t excused =
		verification->allow_unsupported ? verification_count(verification, NODE_UNSUPPORTED) : 0;

	if (verification_count(verification, NODE_LEAKS) ||
	    verification_count(verification, NODE_NOT_ENFORCING) ||
	    verification_count(verification, NODE_NO_AGENT))
		return VERIFICATION_FAILED;
	return proved && proved + excused == verification->nodes.count ? VERIFICATION_PASSED
								       : VERIFICATION_INCOMPLETE;
}

void verification_done(struct verification *verification)
{
	LIST_EACH (node, &verification->nodes)
		EACH (witness, node->witnesses)
			LIST_DONE(&witness->sightings);
	LIST_DONE(&verification->nodes);
	json_decref(TAKE(verification->policies));
}

const char *witness_role_name(enum witness_role role)
{
	static const char *const names[] = {
		[WITNESS_POD] = "pod", [WITNESS_HOST_NETWORK] = "hostNetwork", [WITNESS_CONTROL] = "control"};

	return names[role];
}

const char *node_result_name(enum node_result result)
{
	static const char *const names[] = {[NODE_PROVED] = "proved",
					    [NODE_LEAKS] = "leak",
					    [NODE_NOT_ENFORCING] = "not enforcing",
					    [NODE_NO_AGENT] = "no agent",
					    [NODE_UNPROVED] = "not proved",
					    [NODE_UNSUPPORTED] = "not tested"};

	return names[result];
}
