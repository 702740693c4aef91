#include "guard/maps.h"

#include <assert.h>
#include <bpf/bpf.h>
#include <limits.h>

#include "base/error.h"

enum { BATCH = 64, FIRST_RECORD_MAP = MAP_NODE };

static const struct {
	const char *name;
	uint32_t key_size, value_size;
	/* Of the agent's own maps. */
	uint32_t capacity;
} shapes[MAP_ID_COUNT] = {
	[MAP_ROLES] = {"roles", sizeof(uint64_t), sizeof(uint32_t), 0},
	[MAP_TALLIES] = {"tallies", sizeof(struct pf_source), sizeof(struct pf_tally), 0},
	[MAP_TOTALS] = {"totals", sizeof(uint32_t), sizeof(struct pf_totals), 0},
	[MAP_REPORTS] = {"reports", 0, 0, 0},
	[MAP_PASSES] = {"passes", sizeof(struct pf_pass_key), sizeof(struct pf_pass), 0},
	[MAP_FLOWS] = {"flows", sizeof(struct pf_flow_key), sizeof(struct pf_flow), 0},
	[MAP_NODE] = {"node", sizeof(uint32_t), sizeof(struct node_record), 1},
	[MAP_POLICY] = {"policy", sizeof(uint32_t), sizeof(struct policy_record), 1},
	[MAP_PODS] = {"pods", POD_UID_SIZE, sizeof(struct pod_record), 4096},
	[MAP_OWNERS] = {"owners", sizeof(struct pf_source), sizeof(struct owner_record), 8192},
	[MAP_HISTORY] = {"history", sizeof(struct pod_identity), sizeof(struct history_record), 512},
	[MAP_EXPOSURES] = {"exposures", POD_UID_SIZE, sizeof(struct exposure_record), 2048},
	[MAP_UPLINKS] = {"uplinks", sizeof(uint32_t), sizeof(struct uplink_record), 1024},
};

const char *maps_name(enum map_id id)
{
	return shapes[id].name;
}

static const char *path_of(const char *directory, enum map_id id, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s", directory, shapes[id].name);
	return path;
}

int maps_open(struct maps *maps, const char *directory)
{
	bool all = true;

	for (enum map_id id = 0; id < MAP_ID_COUNT; id++) {
		char path[PATH_MAX];
		struct bpf_map_info info = {0};
		uint32_t size = sizeof(info);

		maps->at[id].fd = bpf_obj_get(path_of(directory, id, path));
		maps->at[id].open = maps->at[id].fd >= 0;
		if (maps->at[id].fd == -ENOENT) {
			all = false;
			continue;
		}
		if (!maps->at[id].open || bpf_obj_get_info_by_fd(maps->at[id].fd, &info, &size) < 0)
			return error_errno("cannot open %s", path);
		if (info.key_size != shapes[id].key_size || info.value_size != shapes[id].value_size)
			return error_set(-EPROTO,
					 "%s is not the map that podfence pinned. Run \"podfence uninstall\"",
					 path);
	}
	return all;
}

int maps_create_records(struct maps *maps)
{
	for (enum map_id id = (enum map_id)FIRST_RECORD_MAP; id < MAP_ID_COUNT; id++) {
		const bool single = shapes[id].capacity == 1;
		const struct bpf_map_create_opts options = {.sz = sizeof(options),
							    .map_flags = single ? 0 : BPF_F_NO_PREALLOC};

		if (maps->at[id].open)
			continue;
		maps->at[id].fd = bpf_map_create(single ? BPF_MAP_TYPE_ARRAY : BPF_MAP_TYPE_HASH,
						 shapes[id].name, shapes[id].key_size, shapes[id].value_size,
						 shapes[id].capacity, &options);
		if (maps->at[id].fd < 0)
			return error_errno("cannot create the map %s", shapes[id].name);
		maps->at[id].open = true;
	}
	return 0;
}

int maps_pin(const struct maps *maps, const char *directory)
{
	for (enum map_id id = 0; id < MAP_ID_COUNT; id++) {
		char path[PATH_MAX];

		if (bpf_obj_pin(maps->at[id].fd, path_of(directory, id, path)) < 0 && errno != EEXIST)
			return error_errno("cannot pin %s", path);
	}
	return 0;
}

void maps_done(struct maps *maps)
{
	EACH (map, maps->at)
		if (TAKE_AND_SET(map->open, false))
			close(map->fd);
}

bool maps_get(const struct maps *maps, enum map_id id, const void *key, size_t key_size, void *value,
	      size_t value_size)
{
	assert(key_size == shapes[id].key_size && value_size == shapes[id].value_size);
	return maps->at[id].open && bpf_map_lookup_elem(maps->at[id].fd, key, value) == 0;
}

int maps_put(const struct maps *maps, enum map_id id, const void *key, size_t key_size, const void *value,
	     size_t value_size)
{
	assert(key_size == shapes[id].key_size && value_size == shapes[id].value_size);
	if (bpf_map_update_elem(maps->at[id].fd, key, value, BPF_ANY) == 0)
		return 0;
	return errno == E2BIG ? error_set(-E2BIG, "the map %s is full", shapes[id].name)
			      : error_errno("cannot write to the map %s", shapes[id].name);
}

void maps_delete(const struct maps *maps, enum map_id id, const void *key, size_t key_size)
{
	assert(key_size == shapes[id].key_size);
	bpf_map_delete_elem(maps->at[id].fd, key);
}

int maps_list(const struct maps *maps, enum map_id id, size_t value_size, void **result)
{
	CLEANUP(free) char *keys = malloc((size_t)BATCH * shapes[id].key_size);
	CLEANUP(free) char *values = NULL;
	uint32_t total = 0, position = 0;

	assert(value_size == shapes[id].value_size);
	for (int status = 0; status != -ENOENT;) {
		char *grown = reallocarray(values, total + BATCH, value_size);
		uint32_t count = BATCH;

		if (grown)
			values = grown;
		if (!grown || !keys)
			return error_no_memory();
		status = bpf_map_lookup_batch(maps->at[id].fd, &position, &position, keys,
					      values + total * value_size, &count, NULL);
		if (status < 0 && status != -ENOENT)
			return error_errno("cannot read the map %s", shapes[id].name);
		total += count;
	}
	*result = TAKE(values);
	return (int)total;
}
