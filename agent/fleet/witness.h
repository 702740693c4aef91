/* What a probe pod is told to try, and what it and its node's agent say afterwards. No I/O. */
#pragma once

#include "fleet/errand.h"
#include "model/verification.h"

/* Copies what a status says of the node itself. */
void witness_read_node(const json_t *status, struct node_evidence *node);
/* Why the node does not enforce, in `text`; or NULL if it does. */
const char *witness_find_problem(const json_t *status, const char *wanted_hash, char text[PROBLEM_SIZE]);
/* Adds the node's policy to `policies`, under its hash. */
int witness_note_policy(const json_t *status, json_t *policies);

bool witness_uses_host_network(const struct node_evidence *node, enum witness_role role);
/* `fence_port` is one that a metadata proxy does not take. */
int witness_make_arguments(const json_t *status, enum witness_role role, uint16_t fence_port,
			   json_t **arguments);
int witness_read_outcome(const struct errand_outcome *outcome, struct witness *witness);
/* `before` is the status from before the pod ran. */
void witness_read_counters(const json_t *before, const json_t *status, const char *namespace, const char *pod,
			   struct witness *witness);
