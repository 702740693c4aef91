/* Many small allocations that end together. Zeroed, it is empty. Each function gives NULL when memory runs
 * out. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct arena {
	struct arena_block *newest;
};

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))

/* Zeroed, and aligned for a pointer. */
void *arena_allocate(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text);
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
void arena_done(struct arena *arena);
