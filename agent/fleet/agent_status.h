/* An agent's /status, fetched through the API server's pod proxy. docs/metrics.md has the document. */
#pragma once

#include "fleet/nodes.h"
#include "fleet/release.h"
#include "model/denials.h"

/* The node must have an agent. */
int agent_status_ask(struct kube_client *client, const struct release *release, const struct fleet_node *node,
		     struct kube_call *call);
/* Takes what the call's `done` was given. */
int agent_status_parse(int result, const struct kube_response *response, json_t **status);

/* The lists of a status that hold pods: those on the node, and each workload's finished ones. */
extern const char *const agent_status_pod_lists[2];

/* Of an entry of those lists; the second also of `unattributed`. */
struct pod_identity agent_status_identity(const json_t *entry);
struct calls agent_status_calls(const json_t *entry);
/* What one layer denied it. */
uint64_t agent_status_denied(const json_t *entry, enum layer layer);
