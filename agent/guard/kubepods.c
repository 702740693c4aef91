#include "guard/kubepods.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/text.h"

#define REFUSE4_LINK "refuse4"
#define REFUSE6_LINK "refuse6"

int kubepods_find_root(const char *directory, char **root)
{
	static const char *const places[] = {"", "/unified"};

	EACH (place, places) {
		CLEANUP(free) char *path = text_format("%s%s", directory, *place);
		struct statfs filesystem;

		if (!path)
			return error_no_memory();
		if (statfs(path, &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC) {
			*root = TAKE(path);
			return 0;
		}
	}
	return error_set(
		-ENOENT,
		"no cgroup v2 is mounted at %s, so pods cannot be told from the node. Boot the node with "
		"systemd.unified_cgroup_hierarchy=1, or name the mount with --cgroup-root",
		directory);
}

static int give_role(const struct maps *maps, const char *path, uint32_t role, uint64_t *id)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return error_errno("%s", path);
	*id = status.st_ino;
	return MAPS_PUT(maps, MAP_ROLES, id, &role);
}

int kubepods_add(struct kubepods_set *set, const struct maps *maps, const char *path)
{
	struct kubepods_record kubepods = {0};

	if (set->count == KUBEPODS_LIMIT || strlen(path) >= sizeof(kubepods.path))
		return error_set(
			-E2BIG,
			"cannot guard %s: the limits are %d kubepods cgroups and paths of %d bytes. Name the "
			"kubelet's cgroup root with --cgroup-root",
			path, KUBEPODS_LIMIT, CGROUP_PATH_SIZE - 1);
	TEXT_COPY(kubepods.path, path);
	TRY(give_role(maps, path, PF_ROLE_KUBEPODS, &kubepods.id));
	set->items[set->count++] = kubepods;
	return 0;
}

int kubepods_add_tier(const struct maps *maps, const char *path)
{
	uint64_t id;

	return give_role(maps, path, PF_ROLE_TIER, &id);
}

static int remove_others(const struct kubepods_set *set, const struct store *store, const char *kind)
{
	CLEANUP_DONE(link_numbers_done) struct link_numbers pins = {0};

	TRY(links_list(store->links, kind, &pins));
	LIST_EACH (id, &pins) {
		bool wanted = false;

		for (size_t i = 0; i < set->count; i++)
			wanted |= set->items[i].id == *id;
		if (!wanted)
			TRY(link_remove((struct link_name){store->links, kind, *id}));
	}
	return 0;
}

int kubepods_keep_refuse(const struct kubepods_set *set, const struct store *store,
			 const struct programs *programs)
{
	int attached = 0;

	for (const struct kubepods_record *kubepods = set->items; kubepods < set->items + set->count;
	     kubepods++) {
		const struct link_name ipv4 = {store->links, REFUSE4_LINK, kubepods->id};
		const struct link_name ipv6 = {store->links, REFUSE6_LINK, kubepods->id};
		const int first = TRY(link_keep_on_cgroup(ipv4, kubepods->path, BPF_CGROUP_INET4_CONNECT,
							  programs->refuse4));

		attached += first | TRY(link_keep_on_cgroup(ipv6, kubepods->path, BPF_CGROUP_INET6_CONNECT,
							    programs->refuse6));
	}
	TRY(remove_others(set, store, REFUSE4_LINK));
	TRY(remove_others(set, store, REFUSE6_LINK));
	return attached;
}

bool kubepods_has_refuse(const struct kubepods_record *kubepods, const struct store *store)
{
	return link_is_on_cgroup((struct link_name){store->links, REFUSE4_LINK, kubepods->id}) &&
	       link_is_on_cgroup((struct link_name){store->links, REFUSE6_LINK, kubepods->id});
}
