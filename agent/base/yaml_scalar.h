#pragma once

#include <stddef.h>

#include "base/json.h"

/* The value of an unquoted YAML 1.1 scalar: null, a boolean, a number or a string. NULL when memory runs
 * out. `text` ends in a NUL. */
json_t *yaml_scalar_resolve(const char *text, size_t length);
