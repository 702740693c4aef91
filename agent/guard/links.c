#include "guard/links.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

/* bpffs allows no dot in a name. */
#define UNFINISHED "-new"

static const char *path_of(struct link_name name, const char *suffix, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s-%" PRIu64 "%s", name.directory, name.kind, name.number, suffix);
	return path;
}

/* Unlinking alone would detach it too, but only some time later. */
static int remove_pin(const char *path)
{
	CLEANUP(close) const int fd = bpf_obj_get(path);

	if (fd >= 0)
		bpf_link_detach(fd);
	return unlink(path) < 0 && errno != ENOENT ? error_errno("cannot remove %s", path) : 0;
}

int link_open(struct link_name name, struct bpf_link_info *info)
{
	char path[PATH_MAX];
	CLEANUP(close) int fd = bpf_obj_get(path_of(name, "", path));
	uint32_t size = sizeof(*info);

	*info = (struct bpf_link_info){0};
	if (fd < 0 || bpf_obj_get_info_by_fd(fd, info, &size) < 0)
		return error_errno("cannot open %s", path);
	return TAKE_FD(fd);
}

int link_run(int fd, const struct bpf_link_info *info, struct program program)
{
	if (info->prog_id != program.id && bpf_link_update(fd, program.fd, NULL) < 0)
		return error_errno("cannot replace a link's program");
	return 0;
}

int link_replace(struct link_name name, int fd)
{
	char path[PATH_MAX], unfinished[PATH_MAX];
	CLEANUP(close) const int old = bpf_obj_get(path_of(name, "", path));

	if (old < 0)
		return bpf_obj_pin(fd, path) < 0 ? error_errno("cannot pin %s", path) : 0;
	TRY(remove_pin(path_of(name, UNFINISHED, unfinished)));
	if (bpf_obj_pin(fd, unfinished) < 0 || rename(unfinished, path) < 0)
		return error_errno("cannot pin %s", path);
	bpf_link_detach(old);
	return 0;
}

int link_remove(struct link_name name)
{
	char path[PATH_MAX];

	TRY(remove_pin(path_of(name, UNFINISHED, path)));
	return remove_pin(path_of(name, "", path));
}

int link_keep_on_cgroup(struct link_name name, const char *path, enum bpf_attach_type type,
			struct program program)
{
	struct bpf_link_info info;
	CLEANUP(close) const int pinned = link_open(name, &info);

	if (pinned >= 0 && info.cgroup.cgroup_id == name.number)
		return link_run(pinned, &info, program);

	CLEANUP(close) const int cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (cgroup < 0 || fstat(cgroup, &status) < 0)
		return error_errno("%s", path);
	if (status.st_ino != name.number)
		return error_set(-ENOENT, "%s was made anew", path);

	CLEANUP(close) const int fd = bpf_link_create(program.fd, cgroup, type, NULL);

	if (fd < 0)
		return error_errno("cannot attach to %s", path);
	TRY(link_replace(name, fd));
	return 1;
}

bool link_is_on_cgroup(struct link_name name)
{
	struct bpf_link_info info;
	CLEANUP(close) const int fd = link_open(name, &info);

	return fd >= 0 && info.cgroup.cgroup_id == name.number;
}

int links_list(const char *directory, const char *kind, struct link_numbers *numbers)
{
	CLEANUP(closedir) DIR *pins = opendir(directory);

	for (const struct dirent *entry; pins && (entry = file_next_entry(pins));) {
		const char *rest = text_after(entry->d_name, kind);

		if (rest && *rest == '-')
			TRY(LIST_PUSH(numbers, strtoull(rest + 1, NULL, 10)));
	}
	return 0;
}

int links_remove_all(const char *directory)
{
	CLEANUP(closedir) DIR *pins = opendir(directory);

	for (const struct dirent *entry; pins && (entry = file_next_entry(pins));) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", directory, entry->d_name);
		TRY(remove_pin(path));
	}
	return 0;
}
