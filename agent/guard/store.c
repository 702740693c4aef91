#include "guard/store.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"
#include "guard/links.h"

int store_open(struct store *store, const char *bpffs)
{
	struct statfs filesystem;

	if (statfs(bpffs, &filesystem) < 0 || (unsigned)filesystem.f_type != BPF_FS_MAGIC)
		return error_set(
			-ENOENT,
			"%s is not a BPF file system, so the guard could not outlive the agent. On the node, run "
			"\"mount -t bpf bpf /sys/fs/bpf\", or name its mount with --bpffs",
			bpffs);
	store->top = text_format("%s/podfence", bpffs);
	store->layout = text_format("%s/podfence/v%d", bpffs, PODFENCE_LAYOUT);
	store->links = text_format("%s/podfence/v%d/links", bpffs, PODFENCE_LAYOUT);
	return store->top && store->layout && store->links ? 0 : error_no_memory();
}

void store_done(struct store *store)
{
	cleanup_close(&store->lock_fd);
	cleanup_close(&store->presence_fd);
	free(store->top);
	free(store->layout);
	free(store->links);
	*store = STORE_CLOSED;
}

static int make_directory(const char *path)
{
	return mkdir(path, 0700) < 0 && errno != EEXIST ? error_errno("cannot make %s", path) : 0;
}

static int open_directory(const struct store *store, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", store->top, name);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int make_and_open(const struct store *store, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", store->top, name);
	TRY(make_directory(store->top));
	TRY(make_directory(path));

	const int fd = open_directory(store, name);

	return fd < 0 ? error_errno("%s", path) : fd;
}

/* A lock on a directory that was removed excludes nobody. */
static bool is_linked(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_nlink > 0;
}

static bool is_held(const struct store *store, const char *name, int attempt)
{
	CLEANUP(close) const int fd = open_directory(store, name);

	return fd >= 0 && flock(fd, attempt | LOCK_NB) < 0;
}

static int be_present(struct store *store, const char *name)
{
	if (is_linked(store->presence_fd))
		return 0;
	cleanup_close(&store->presence_fd);
	store->presence_fd = -1;
	store->presence_fd = TRY(make_and_open(store, name));
	/* Waits only for the instant in which is_held looks. */
	return flock(store->presence_fd, LOCK_SH) < 0 ? error_errno("cannot lock %s/%s", store->top, name)
						      : 0;
}

int store_claim(struct store *store)
{
	return be_present(store, "claim");
}

int store_stand_by(struct store *store)
{
	return be_present(store, "standby");
}

bool store_has_standby(const struct store *store)
{
	return is_held(store, "standby", LOCK_EX);
}

bool store_is_claimed(const struct store *store)
{
	return is_held(store, "claim", LOCK_EX);
}

int store_try_lock(struct store *store)
{
	CLEANUP(close) int fd = TRY(make_and_open(store, "."));

	if (flock(fd, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK ? 0 : error_errno("cannot lock %s", store->top);
	if (!is_linked(fd))
		return 0;
	store->lock_fd = TAKE_FD(fd);
	return 1;
}

void store_unlock(struct store *store)
{
	cleanup_close(&store->lock_fd);
	store->lock_fd = -1;
}

bool store_is_locked_by_another(const struct store *store)
{
	return is_held(store, ".", LOCK_SH);
}

/* 0 for an entry that is no layout's. */
static long layout_of(const struct dirent *entry)
{
	return entry->d_name[0] == 'v' ? strtol(entry->d_name + 1, NULL, 10) : 0;
}

static long newest_layout(const struct store *store, long at_most)
{
	CLEANUP(closedir) DIR *top = opendir(store->top);
	long newest = 0;

	for (const struct dirent *entry; top && (entry = file_next_entry(top));)
		if (layout_of(entry) > newest && layout_of(entry) <= at_most)
			newest = layout_of(entry);
	return newest;
}

long store_newest_layout(const struct store *store)
{
	return newest_layout(store, LONG_MAX);
}

int store_refuse_newer(const struct store *store)
{
	const long newest = store_newest_layout(store);

	if (newest <= PODFENCE_LAYOUT)
		return 0;
	return error_set(
		-EPROTO,
		"a newer podfence pinned layout %ld in %s, and this one knows layout %d. Its guard stays on. Run "
		"the newer version, or start the agent with --replace-newer-state, which resets the counters",
		newest, store->top, PODFENCE_LAYOUT);
}

int store_prepare(const struct store *store)
{
	const long found = newest_layout(store, PODFENCE_LAYOUT);
	char older[PATH_MAX];

	/* One atomic step that leaves every link attached. A map whose struct changes takes a new name. */
	snprintf(older, sizeof(older), "%s/v%ld", store->top, found);
	if (found && found < PODFENCE_LAYOUT && rename(older, store->layout) < 0)
		return error_errno("cannot take over %s", older);
	TRY(make_directory(store->layout));
	return make_directory(store->links);
}

bool store_is_intact(const struct store *store)
{
	return is_linked(store->lock_fd) && access(store->links, F_OK) == 0;
}

int store_remove_layouts(const struct store *store, bool own_too)
{
	CLEANUP(closedir) DIR *top = opendir(store->top);

	for (const struct dirent *entry; top && (entry = file_next_entry(top));) {
		char path[PATH_MAX];

		if (!layout_of(entry) || (layout_of(entry) == PODFENCE_LAYOUT && !own_too))
			continue;
		snprintf(path, sizeof(path), "%s/%s/links", store->top, entry->d_name);
		TRY(links_remove_all(path));
		snprintf(path, sizeof(path), "%s/%s", store->top, entry->d_name);
		TRY(file_remove_tree(path));
	}
	return 0;
}
