#pragma once

#include <stddef.h>

#include "base/json.h"

/* The null, boolean or number that an unquoted YAML 1.1 scalar stands for; NULL for a string. `text` ends in
 * a NUL. */
json_t *yaml_scalar_typed(const char *text, size_t length);
