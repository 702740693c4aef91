/* What lets a pod past a filter on its node, or carry others past it. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

enum relay { RELAY_NONE, RELAY_INGRESS, RELAY_PROXY, RELAY_SECRETS_OPERATOR };

struct pod_powers {
	bool privileged, host_network;
	/* Some container has CAP_NET_RAW, which runtimes grant unless it is dropped. */
	bool net_raw;
	/* The first of each that the pod has, or NULL: a capability or a hostPath that gives control of the
	 * node, the annotation that asks for another network interface, and the host of a probe or hook. */
	const char *capability, *host_path, *network, *probe_host;
	enum relay relay;
};

/* The text in the result points into `template`. */
struct pod_powers pod_powers_examine(const json_t *template);
