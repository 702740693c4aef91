/* Cluster findings: the leader runs the audit on a thread of its own, and exports the latest result. */
#pragma once

#include "control/feature.h"

/* What it points to must outlive the feature. */
struct surveyor_options {
	/* The thread has a client of its own. */
	struct kube_config_options cluster;
	/* May be NULL. It is read for each audit. */
	const char *baseline;
	int64_t interval_ms;
};

int surveyor_new(const struct surveyor_options *options, struct feature **feature);
