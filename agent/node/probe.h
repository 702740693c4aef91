/* Trying the guarded destinations from where this process runs. It connects, and sends nothing. */
#pragma once

#include <stdint.h>

#include "model/destination.h"

enum probe_outcome {
	/* Refused by this kernel, before any packet left. */
	PROBE_BLOCKED,
	PROBE_REACHABLE,
	/* This pod has no route there, as to IPv6 in an IPv4 cluster. */
	PROBE_NO_ROUTE,
	/* No answer or a refusal from elsewhere: a filter and an absent service look alike. */
	PROBE_UNCLEAR,
};

struct probe_result {
	/* With one port. */
	struct destination destination;
	enum probe_outcome outcome;
	/* The errno of the connection, or 0. */
	int error;
};

DEFINE_PLAIN_LIST(probe_results, struct probe_result)

/* Tries all at once: each listed port, or port 80 of a whole address. */
int probe_run(const struct destinations *destinations, int64_t timeout_ms, struct probe_results *results);
/* Reachable if any is; else blocked if some are and none is unclear; else unclear. */
enum probe_outcome probe_conclude(const struct probe_results *results);
const char *probe_outcome_name(enum probe_outcome outcome);
