/* Pinned BPF links, named KIND-NUMBER after what they are attached to. The agent keeps none open, so the
 * pins alone hold the guard, and they are opened by path since opening by id needs CAP_SYS_ADMIN. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

struct program {
	int fd;
	uint32_t id;
};

struct link_name {
	const char *directory, *kind;
	uint64_t number;
};

DEFINE_PLAIN_LIST(link_numbers, uint64_t)

/* Returns the link's descriptor, or -ENOENT. */
int link_open(struct link_name name, struct bpf_link_info *info);
/* Makes an open link run `program`, with no gap. */
int link_run(int fd, const struct bpf_link_info *info, struct program program);
/* Pins a new link, and only then detaches the one that had its name. */
int link_replace(struct link_name name, int fd);
int link_remove(struct link_name name);

/* `name.number` is the id of the cgroup at `path`. Returns 1 if it had to attach, 0 if the link was there. */
int link_keep_on_cgroup(struct link_name name, const char *path, enum bpf_attach_type type,
			struct program program);
bool link_is_on_cgroup(struct link_name name);

int links_list(const char *directory, const char *kind, struct link_numbers *numbers);
int links_remove_all(const char *directory);
