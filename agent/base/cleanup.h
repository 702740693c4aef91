/* Scope-bound ownership. A variable marked CLEANUP(f) is released by f when it goes out of scope;
 * TAKE moves it to a new owner first. `x_free` releases an object and accepts NULL; `x_done` releases
 * what a caller-owned struct holds. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(release) __attribute__((cleanup(cleanup_##release)))

/* Makes CLEANUP(release) available for variables of type `type *`. */
#define DEFINE_CLEANUP(type, release)                                                                        \
	static inline void cleanup_##release(type **pointer)                                                 \
	{                                                                                                    \
		if (*pointer)                                                                                \
			release(*pointer);                                                                   \
	}

/* For a struct on the stack, with its `x_done` function. */
#define CLEANUP_DONE(done) __attribute__((cleanup(done)))

#define TAKE_AND_SET(variable, empty)                                                                        \
	({                                                                                                   \
		__auto_type taken_ = (variable);                                                             \
		(variable) = (empty);                                                                        \
		taken_;                                                                                      \
	})
#define TAKE(pointer) TAKE_AND_SET(pointer, NULL)
#define TAKE_FD(fd) TAKE_AND_SET(fd, -1)

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

DEFINE_CLEANUP(FILE, fclose)
