/* Typed arrays, fixed and growing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Points `item` at each element of a fixed array. */
#define EACH(item, array)                                                                                    \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

/* A growing array: `struct pods LIST_OF(struct pod);`. Zeroed, it is empty. */
#define LIST_OF(type)                                                                                        \
	{                                                                                                    \
		type *items;                                                                                 \
		size_t count, capacity;                                                                      \
	}

#define LIST_EACH(item, list)                                                                                \
	for (__auto_type item = (list)->items; item && item < (list)->items + (list)->count; item++)

/* Appends a zeroed element and returns it, or NULL when memory runs out. Elements may move. */
#define LIST_ADD(list)                                                                                       \
	({                                                                                                   \
		__auto_type list_ = (list);                                                                  \
		__typeof__(list_->items) grown_ =                                                            \
			list_make_room(list_->items, list_->count, &list_->capacity, sizeof(*grown_));       \
		grown_ ? (list_->items = grown_) + list_->count++ : NULL;                                    \
	})

/* Appends a value, or fails for lack of memory. The value is evaluated only once there is room, so it may
 * TAKE. */
#define LIST_PUSH(list, ...)                                                                                 \
	({                                                                                                   \
		__auto_type slot_ = LIST_ADD(list);                                                          \
		if (slot_)                                                                                   \
			*slot_ = __VA_ARGS__;                                                                \
		slot_ ? 0 : error_no_memory();                                                               \
	})

/* Removes an element by moving the last one into its place. */
#define LIST_REMOVE(list, item) (*(item) = (list)->items[--(list)->count])

/* `compare` takes two pointers to const elements. */
#define LIST_SORT(list, compare)                                                                             \
	({                                                                                                   \
		int (*typed_)(const __typeof__(*(list)->items) *, const __typeof__(*(list)->items) *) =      \
			(compare);                                                                           \
		if ((list)->count > 1)                                                                       \
			qsort((list)->items, (list)->count, sizeof(*(list)->items),                          \
			      (int (*)(const void *, const void *))typed_);                                  \
	})

/* Frees the array itself, not what its elements point to. */
#define LIST_DONE(list) (free((list)->items), (list)->items = NULL, (list)->count = (list)->capacity = 0)

/* Declares `struct name` and `name_done`, for elements that own nothing. */
#define DEFINE_PLAIN_LIST(name, type)                                                                        \
	struct name LIST_OF(type);                                                                           \
	static inline void name##_done(struct name *list)                                                    \
	{                                                                                                    \
		LIST_DONE(list);                                                                             \
	}

void *list_make_room(void *items, size_t count, size_t *capacity, size_t item_size);

/* A list that owns its strings. */
struct strings LIST_OF(char *);

int strings_add(struct strings *strings, const char *text);
bool strings_contain(const struct strings *strings, const char *text);
void strings_sort(struct strings *strings);
void strings_done(struct strings *strings);
