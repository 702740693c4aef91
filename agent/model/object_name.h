#pragma once

#include <stdbool.h>

/* Whether the text could name a namespace, a pod or a service account. If so it is safe in a path, and as a
 * policy's pattern it matches only itself. */
bool object_name_is_valid(const char *text);
