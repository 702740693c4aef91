/* Every check, over one inventory. */
#pragma once

#include "model/audit.h"
#include "model/policy.h"
#include "rules/inventory.h"

/* Adds the findings, what could not be told and the namespaces' rows, and sorts. `inventory` is finished. */
int survey_run(const struct inventory *inventory, const struct policy *policy, struct audit *audit);
