/* The pinned maps. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "guard/records.h"

enum map_id {
	/* Defined by the programs. */
	MAP_ROLES,
	MAP_TALLIES,
	MAP_TOTALS,
	MAP_REPORTS,
	MAP_PASSES,
	MAP_FLOWS,
	/* Defined by the agent. */
	MAP_NODE,
	MAP_POLICY,
	MAP_PODS,
	MAP_OWNERS,
	MAP_HISTORY,
	MAP_EXPOSURES,
	MAP_UPLINKS,
	MAP_ID_COUNT,
};

/* Zeroed, it holds no map. */
struct maps {
	struct {
		int fd;
		bool open;
	} at[MAP_ID_COUNT];
};

/* The key of a map with one entry. */
#define ONLY_ENTRY (&(const uint32_t){0})

const char *maps_name(enum map_id id);
/* Opens those that are pinned. Returns 1 if that is all of them. */
int maps_open(struct maps *maps, const char *directory);
/* Creates the agent's own maps where they are missing. The programs' maps come with the programs. */
int maps_create_records(struct maps *maps);
int maps_pin(const struct maps *maps, const char *directory);
void maps_done(struct maps *maps);

/* These check the sizes of key and value against the map's. */
#define MAPS_GET(maps, id, key, value) maps_get(maps, id, key, sizeof(*(key)), value, sizeof(*(value)))
#define MAPS_PUT(maps, id, key, value) maps_put(maps, id, key, sizeof(*(key)), value, sizeof(*(value)))
#define MAPS_DELETE(maps, id, key) maps_delete(maps, id, key, sizeof(*(key)))
/* Fills an empty list with all of a map's values. */
#define MAPS_LIST(maps, id, list)                                                                            \
	({                                                                                                   \
		void *values_ = NULL;                                                                        \
		const int count_ = maps_list(maps, id, sizeof(*(list)->items), &values_);                    \
		(list)->items = values_;                                                                     \
		(list)->count = (list)->capacity = count_ > 0 ? (size_t)count_ : 0;                          \
		count_;                                                                                      \
	})

bool maps_get(const struct maps *maps, enum map_id id, const void *key, size_t key_size, void *value,
	      size_t value_size);
int maps_put(const struct maps *maps, enum map_id id, const void *key, size_t key_size, const void *value,
	     size_t value_size);
void maps_delete(const struct maps *maps, enum map_id id, const void *key, size_t key_size);
int maps_list(const struct maps *maps, enum map_id id, size_t value_size, void **values);
