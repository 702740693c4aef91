#include "base/arena.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

enum { BLOCK_SIZE = 32 * 1024, ALIGNMENT = 8 };

struct arena_block {
	struct arena_block *older;
	size_t used, size;
	_Alignas(ALIGNMENT) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->newest;

	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (!block || size > block->size - block->used) {
		const size_t block_size = size > BLOCK_SIZE ? size : BLOCK_SIZE;

		block = calloc(1, sizeof(*block) + block_size);
		if (!block)
			return NULL;
		block->older = arena->newest;
		block->size = block_size;
		arena->newest = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

char *arena_copy(struct arena *arena, const char *text)
{
	const size_t size = strlen(text) + 1;
	char *copy = arena_allocate(arena, size);

	return copy ? memcpy(copy, text, size) : NULL;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	CLEANUP(free) char *text = TEXT_FORMAT_ARGUMENTS(format);

	return text ? arena_copy(arena, text) : NULL;
}

void arena_done(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
}
