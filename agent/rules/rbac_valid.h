/* Refuses the roles and bindings that the API server would refuse for their shape. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

int rbac_valid_role(const json_t *role, bool cluster_wide);
int rbac_valid_binding(const json_t *binding, bool cluster_wide);
