/* podfence itself among the audited objects: its policy, its agents, and the check guard-missing. */
#pragma once

#include "model/audit.h"
#include "model/policy.h"
#include "rules/inventory.h"

/* Of the chart's ConfigMap, DaemonSet and service account. */
#define INSTALLATION_NAME "podfence"
#define INSTALLATION_POLICY_KEY "policy.yaml"

/* The namespace that holds podfence's policy, or else its agents; NULL if there is none. */
const struct inventory_namespace *installation_find(const struct inventory *inventory);
bool installation_runs(const struct inventory_namespace *home, const struct pod *pod);

/* The installed policy, or else the default. Says which in `audit`, and records any that it passes over. */
int installation_policy(const struct inventory *inventory, struct audit *audit, struct policy **policy);
int installation_check(const struct inventory *inventory, const struct policy *policy,
		       struct findings *findings);
