#pragma once

#include "base/json.h"

/* An object of strings as one line of YAML, with its newline, in a new string. */
int yaml_format_flat(const json_t *object, char **line);
