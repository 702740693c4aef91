/* The checks secret-store-open, secret-store-stalled and secret-store-reach. */
#pragma once

#include "model/audit.h"
#include "rules/escalation.h"
#include "rules/inventory.h"

int secret_check_open(const struct inventory *inventory, struct audit *audit);
int secret_check_stalled(const struct inventory *inventory, struct audit *audit);
int secret_check_reach(const struct inventory *inventory, const struct escalation_cluster *cluster,
		       struct audit *audit);
