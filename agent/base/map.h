/* A hash map from strings to the structs that embed a `struct map_entry`. It owns neither the entries nor
 * their keys. Zeroed, it is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/list.h"

struct map_entry {
	const char *key;
	struct map_entry *next;
	uint64_t hash;
};

struct map {
	struct map_entry **buckets;
	size_t bucket_count, count;
};

/* The struct around an entry, or NULL for NULL. */
#define MAP_ITEM(entry, type, member)                                                                        \
	({                                                                                                   \
		struct map_entry *entry_ = (entry);                                                          \
		entry_ ? CONTAINER_OF(entry_, type, member) : NULL;                                          \
	})
#define MAP_FIND(map, key, type, member) MAP_ITEM(map_find(map, key), type, member)

/* Visits each item in no fixed order. The body may remove and free the current item. */
#define MAP_EACH(item, map, type, member)                                                                    \
	for (type *item = MAP_ITEM(map_next(map, NULL), type, member), *item##_next_;                        \
	     item && (item##_next_ = MAP_ITEM(map_next(map, &item->member), type, member), 1);               \
	     item = item##_next_)

/* `key` must not be in the map yet, and must live as long as the entry is. */
int map_add(struct map *map, struct map_entry *entry, const char *key);
struct map_entry *map_find(const struct map *map, const char *key);
void map_remove(struct map *map, const struct map_entry *entry);
struct map_entry *map_next(const struct map *map, const struct map_entry *after);
void map_done(struct map *map);
