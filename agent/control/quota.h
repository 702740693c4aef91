/* The feature that makes a quota the budget of a whole tree of namespaces: see docs/quotas.md. */
#pragma once

#include "base/list.h"
#include "control/feature.h"

struct quota_settings {
	const char *budget_name;
	/* Members of these groups may have no namespace without a parent. */
	struct strings groups;
	unsigned buffer_percent;
	/* On the wall clock; 0 for no end. */
	int64_t buffer_until_ms;
	/* How long the API server may still store a request that was admitted. */
	int64_t reservation_ms;
};

/* Takes `settings->groups`. */
int quota_feature_new(const struct feature_context *context, struct quota_settings *settings,
		      struct feature **feature);
