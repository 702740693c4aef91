#include "node/boot_host.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/file_replace.h"
#include "base/list.h"
#include "base/text.h"
#include "node/boot_unit.h"

DEFINE_CLEANUP(FILE, endmntent)

/* systemd keeps itself in init.scope. The usual test needs the host's /run, which also holds the sockets
 * of systemd and the container runtime. */
static bool runs_systemd(int root)
{
	static const char *const scopes[] = {"sys/fs/cgroup/init.scope", "sys/fs/cgroup/unified/init.scope",
					     "sys/fs/cgroup/systemd/init.scope"};

	EACH (scope, scopes)
		if (faccessat(root, *scope, F_OK, 0) == 0)
			return true;
	return false;
}

/* As on Container-Optimized OS, whose /etc keeps its changes under /tmp. */
static bool is_passing_overlay(const char *mount_point)
{
	CLEANUP(endmntent) FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool passing = false;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		const char *upper = hasmntopt(mount, "upperdir") ?: "";

		if (text_equal(mount->mnt_dir, mount_point))
			passing = text_after(upper, "upperdir=/tmp/") || text_after(upper, "upperdir=/run/");
	}
	return passing;
}

static bool is_in_memory(const struct statfs *filesystem)
{
	return filesystem->f_type == TMPFS_MAGIC || filesystem->f_type == RAMFS_MAGIC;
}

static bool describe(int root, const char *absolute_path, struct statfs *filesystem)
{
	CLEANUP(close) const int fd = openat(root, absolute_path + 1, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && fstatfs(fd, filesystem) == 0;
}

static const char *find_obstacle(int root, const char *etc)
{
	struct statfs units, home;

	if (!runs_systemd(root) || !describe(root, BOOT_UNIT_DIRECTORY, &units))
		return "this host does not run systemd";
	if (units.f_flags & ST_RDONLY)
		return "this host's /etc is read-only";
	if (is_in_memory(&units) || (units.f_type == OVERLAYFS_SUPER_MAGIC && is_passing_overlay(etc)))
		return "this host's /etc does not outlast a boot";
	if (!describe(root, BOOT_UNIT_HOME, &home) && !describe(root, "/var/lib", &home))
		return NULL;
	if (home.f_flags & (ST_RDONLY | ST_NOEXEC) || is_in_memory(&home))
		return "this host's " BOOT_UNIT_HOME " cannot keep a program across a boot";
	return NULL;
}

int boot_host_obstacle(const char *host_root, const char **obstacle)
{
	CLEANUP(close) const int root = open(host_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(free) char *etc = NULL;

	if (root < 0)
		return error_errno("%s", host_root);
	TRY(file_path(host_root, "etc", &etc));
	*obstacle = find_obstacle(root, etc);
	return 0;
}
