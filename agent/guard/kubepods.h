/* The cgroups that hold all pods, and refuse on them. There is usually one; a change of the kubelet's
 * cgroup driver leaves a second, and each is guarded. */
#pragma once

#include "guard/programs.h"
#include "guard/store.h"

struct kubepods_set {
	struct kubepods_record items[KUBEPODS_LIMIT];
	size_t count;
};

/* The cgroup v2 tree: `directory` itself, or its "unified" on a hybrid node. */
int kubepods_find_root(const char *directory, char **root);

/* Tells the programs that the cgroup at `path` is a kubepods, or one of its QoS classes. */
int kubepods_add(struct kubepods_set *set, const struct maps *maps, const char *path);
int kubepods_add_tier(const struct maps *maps, const char *path);

/* Leaves refuse on exactly the cgroups of `set`. Returns how many of them it had to be attached to. */
int kubepods_keep_refuse(const struct kubepods_set *set, const struct store *store,
			 const struct programs *programs);
bool kubepods_has_refuse(const struct kubepods_record *kubepods, const struct store *store);
