/* The agent: the guard, the cross-checks and the pages, on one event loop. */
#pragma once

#include "node/seat.h"

struct agent_options {
	struct seat_options seat;
	const char *node_name, *kubeconfig;
	/* Each may be NULL. */
	const char *metrics_address, *metrics_token_file, *health_socket;
};

/* Runs until a signal ends it, and leaves the guard on. */
int agent_run(const struct agent_options *options);
