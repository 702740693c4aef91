/* What the agent answers over HTTP: /healthz, /readyz, /metrics and /status. */
#pragma once

#include "base/http_server.h"
#include "node/cluster.h"
#include "node/seat.h"

struct pages_source {
	const struct seat *seat;
	/* NULL while the cross-checks are off. */
	const struct cluster *cluster;
};

struct pages {
	struct http_handler handler;
	const struct pages_source *source;
	/* NULL opens /metrics and /status to all. */
	const char *token_file;
};

struct pages pages_make(const struct pages_source *source, const char *token_file);
