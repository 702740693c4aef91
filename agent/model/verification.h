/* What `podfence verify` saw on each node, and what that proves. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "model/node_status.h"

#define METADATA_ADDRESS "169.254.169.254"

enum witness_role { WITNESS_POD, WITNESS_HOST_NETWORK, WITNESS_CONTROL, WITNESS_COUNT };

enum node_result {
	NODE_PROVED,
	NODE_LEAKS,
	NODE_NOT_ENFORCING,
	NODE_NO_AGENT,
	NODE_UNPROVED,
	NODE_UNSUPPORTED,
	NODE_RESULT_COUNT,
};

struct sighting {
	/* An address and one port. */
	char destination[64];
	/* As `podfence probe` words it. */
	char result[16];
};

/* One probe pod. */
struct witness {
	struct LIST_OF(struct sighting) sightings;
	/* Why it has no sightings. */
	char failure[PROBLEM_SIZE];
	/* What the node's agent counted for it. */
	uint64_t denied[LAYER_COUNT];
	/* What the fence dropped meanwhile and could name no pod for, as it cannot behind a bridge. */
	uint64_t unnamed_drops;
};

struct node_evidence {
	const char *name;
	enum node_result result;
	/* Why it is not proved. */
	char detail[PROBLEM_SIZE];
	/* From its agent; empty if that did not answer. */
	char version[32], policy_hash[POLICY_HASH_SIZE], mode[16], cloud[CLOUD_NAME_SIZE];
	bool proxied;
	const char *kernel, *kubelet;
	struct witness witnesses[WITNESS_COUNT];
};

struct verification {
	int64_t started_ms, finished_ms;
	const char *server, *image, *node_selector;
	char kubernetes[64];
	/* The hash of the policy that the nodes should run. */
	const char *policy_hash;
	/* By hash, each policy that a node does run: its mode, observe, exempt and neverExempt. */
	json_t *policies;
	struct LIST_OF(struct node_evidence) nodes;
	bool allow_unsupported;
};

enum verification_result { VERIFICATION_PASSED, VERIFICATION_FAILED, VERIFICATION_INCOMPLETE };

PRINTF_LIKE(3)
void node_evidence_conclude(struct node_evidence *node, enum node_result result, const char *format, ...);
/* Concludes from the witnesses. `problem` is why the agent does not enforce, or NULL. */
void node_evidence_judge(struct node_evidence *node, const char *problem);
/* Whether the counter of each guarded witness shows its probe. */
bool node_evidence_is_counted(const struct node_evidence *node);
bool sighting_is_reachable(const struct sighting *sighting);

size_t verification_count(const struct verification *verification, enum node_result result);
enum verification_result verification_conclude(const struct verification *verification);
void verification_done(struct verification *verification);

const char *witness_role_name(enum witness_role role);
const char *node_result_name(enum node_result result);
