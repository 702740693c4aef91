#include "base/map.h"

#include <string.h>

#include "base/error.h"
#include "base/random.h"

static uint64_t seed;

/* Tenants choose many of the keys: a secret seed keeps them from preparing collisions. */
__attribute__((constructor)) static void choose_seed(void)
{
	seed = random_below(UINT64_MAX);
}

static uint64_t hash_key(const char *key)
{
	uint64_t hash = seed;

	for (; *key; key++) {
		hash = (hash ^ (unsigned char)*key) * 0x9e3779b97f4a7c15U;
		hash ^= hash >> 32;
	}
	return hash;
}

static size_t bucket_of(const struct map *map, uint64_t hash)
{
	return (size_t)(hash & (map->bucket_count - 1));
}

static void link_entry(struct map *map, struct map_entry *entry)
{
	struct map_entry **bucket = &map->buckets[bucket_of(map, entry->hash)];

	entry->next = *bucket;
	*bucket = entry;
	map->count++;
}

static int grow(struct map *map)
{
	struct map grown = {.bucket_count = map->bucket_count ? map->bucket_count * 2 : 8};

	grown.buckets = calloc(grown.bucket_count, sizeof(*grown.buckets));
	if (!grown.buckets)
		return error_no_memory();
	for (struct map_entry *entry = map_next(map, NULL), *next; entry; entry = next) {
		next = map_next(map, entry);
		link_entry(&grown, entry);
	}
	free(map->buckets);
	*map = grown;
	return 0;
}

int map_add(struct map *map, struct map_entry *entry, const char *key)
{
	if (map->count == map->bucket_count)
		TRY(grow(map));
	entry->key = key;
	entry->hash = hash_key(key);
	link_entry(map, entry);
	return 0;
}

struct map_entry *map_find(const struct map *map, const char *key)
{
	if (map->count == 0)
		return NULL;

	const uint64_t hash = hash_key(key);
	struct map_entry *entry = map->buckets[bucket_of(map, hash)];

	while (entry && (entry->hash != hash || strcmp(entry->key, key) != 0))
		entry = entry->next;
	return entry;
}

void map_remove(struct map *map, const struct map_entry *entry)
{
	struct map_entry **link = &map->buckets[bucket_of(map, entry->hash)];

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	map->count--;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *after)
{
	if (after && after->next)
		return after->next;
	for (size_t i = after ? bucket_of(map, after->hash) + 1 : 0; i < map->bucket_count; i++)
		if (map->buckets[i])
			return map->buckets[i];
	return NULL;
}

void map_done(struct map *map)
{
	free(map->buckets);
	*map = (struct map){0};
}
