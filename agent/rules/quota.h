/* The check quota-missing. */
#pragma once

#include "model/finding.h"
#include "rules/namespace.h"

/* A namespace's ResourceQuotas and LimitRanges together. Zeroed, it has none. */
struct quota_facts {
	bool has_quota;
	/* Bits for the compute resources that a quota makes every container state, and that get a default. */
	unsigned demanded, defaulted;
};

void quota_add(struct quota_facts *facts, const json_t *resource_quota);
void quota_add_limit_range(struct quota_facts *facts, const json_t *limit_range);
int quota_check(const struct quota_facts *facts, const struct namespace *namespace,
		struct findings *findings);
