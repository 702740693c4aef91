#include "guard/pod_watch.h"

#include <stdalign.h>
#include <string.h>
#include <sys/inotify.h>

#include "base/file.h"
#include "base/text.h"
#include "guard/kubelet_names.h"

enum { EVENT_BUFFER_SIZE = 8192 };

/* kubepods is a child of the root or of a BRANCH, one level down. Deeper ones belong to nested nodes. */
enum place { PLACE_ROOT, PLACE_BRANCH, PLACE_KUBEPODS, PLACE_TIER, PLACE_LOGS };

struct watched {
	int descriptor;
	enum place place;
	char *path;
	bool seen;
};

struct pod_watch {
	const char *cgroup_root, *pod_logs;
	const struct maps *maps;
	struct roster *roster;
	int fd;
	struct LIST_OF(struct watched) watched;
	/* Of the current scan. */
	struct kubepods_set found;
	int failure;
	char failure_message[PROBLEM_SIZE];
};

static struct watched *find_watched(const struct pod_watch *watch, int descriptor)
{
	LIST_EACH (watched, &watch->watched)
		if (watched->descriptor == descriptor)
			return watched;
	return NULL;
}

static int start_watching(struct pod_watch *watch, const char *path, enum place place)
{
	const int descriptor = inotify_add_watch(watch->fd, path,
						 IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR);

	if (descriptor < 0)
		return errno == ENOSPC ? error_set(-ENOSPC,
						   "cannot watch %s. Raise fs.inotify.max_user_watches", path)
				       : error_errno("cannot watch %s", path);

	struct watched *watched = find_watched(watch, descriptor);

	if (!watched) {
		CLEANUP(free) char *copy = strdup(path);

		if (!copy || !(watched = LIST_ADD(&watch->watched)))
			return error_no_memory();
		*watched = (struct watched){.descriptor = descriptor, .place = place, .path = TAKE(copy)};
	}
	watched->seen = true;
	return 0;
}

/* Whether a child is a directory that needs a watch of its own. */
static bool find_child_place(enum place parent, const char *name, enum place *child)
{
	if (parent == PLACE_KUBEPODS && kubelet_name_is_tier(name))
		*child = PLACE_TIER;
	else if (parent <= PLACE_BRANCH && kubelet_name_is_kubepods(name))
		*child = PLACE_KUBEPODS;
	else if (parent == PLACE_ROOT)
		*child = PLACE_BRANCH;
	else
		return false;
	return true;
}

static int tell_roster(const struct pod_watch *watch, enum place parent, const char *path, const char *name,
		       bool exists)
{
	struct pod_identity identity;

	if (parent == PLACE_LOGS && kubelet_name_parse_logs(name, &identity)) {
		if (exists)
			return roster_logs_seen(watch->roster, &identity);
		roster_logs_gone(watch->roster, &identity);
	} else if ((parent == PLACE_KUBEPODS || parent == PLACE_TIER) &&
		   kubelet_name_parse_cgroup(name, identity.uid)) {
		return exists ? roster_cgroup_seen(watch->roster, path, identity.uid)
			      : roster_cgroup_gone(watch->roster, path);
	}
	return 0;
}

static void note(struct pod_watch *watch, int status)
{
	if (status < 0 && !watch->failure) {
		watch->failure = status;
		TEXT_COPY(watch->failure_message, error_message());
	}
}

static int scan_directory(struct pod_watch *watch, const char *path, enum place place)
{
	CLEANUP(closedir) DIR *directory = opendir(path);

	if (!directory)
		return error_errno("cannot read %s", path);
	/* The watch comes before the reading, so that nothing falls between them. */
	note(watch, start_watching(watch, path, place));
	if (place == PLACE_KUBEPODS)
		TRY(kubepods_add(&watch->found, watch->maps, path));
	if (place == PLACE_TIER)
		TRY(kubepods_add_tier(watch->maps, path));
	for (const struct dirent *entry; (entry = file_next_entry(directory));) {
		char child_path[PATH_MAX];
		enum place child;

		if (entry->d_type != DT_DIR && place != PLACE_LOGS)
			continue;
		snprintf(child_path, sizeof(child_path), "%s/%s", path, entry->d_name);
		if (!find_child_place(place, entry->d_name, &child)) {
			note(watch, tell_roster(watch, place, child_path, entry->d_name, true));
			continue;
		}

		const int status = scan_directory(watch, child_path, child);

		/* Other branches are none of our business, and any cgroup may go while it is read. */
		if (child != PLACE_BRANCH && status != -ENOENT)
			note(watch, status);
	}
	return 0;
}

static void stop_watching_unseen(struct pod_watch *watch)
{
	for (size_t i = watch->watched.count; i-- > 0;) {
		struct watched *watched = &watch->watched.items[i];

		if (TAKE_AND_SET(watched->seen, false))
			continue;
		inotify_rm_watch(watch->fd, watched->descriptor);
		free(watched->path);
		LIST_REMOVE(&watch->watched, watched);
	}
}

int pod_watch_scan(struct pod_watch *watch, struct kubepods_set *found)
{
	watch->found = (struct kubepods_set){0};
	watch->failure = 0;
	roster_begin_scan(watch->roster);

	/* Names come first, so that no pod that is exempt is taken for unknown on the way. */
	const int logs = scan_directory(watch, watch->pod_logs, PLACE_LOGS);
	const int cgroups = scan_directory(watch, watch->cgroup_root, PLACE_ROOT);

	note(watch, cgroups ?: roster_end_scan(watch->roster));
	if (logs < 0 && watch->found.count)
		note(watch, error_set(logs,
				      "cannot read %s (%s), so no pod can be recognised as exempt. Name the "
				      "kubelet's pod log directory with --pod-logs",
				      watch->pod_logs, strerror(-logs)));
	stop_watching_unseen(watch);
	if (cgroups == 0)
		*found = watch->found;
	return watch->failure ? error_set(watch->failure, "%s", watch->failure_message) : 0;
}

static int handle_event(const struct pod_watch *watch, const struct inotify_event *event)
{
	const struct watched *watched = find_watched(watch, event->wd);
	char path[PATH_MAX];
	enum place child;

	if (event->mask & IN_Q_OVERFLOW || (watched && event->mask & (IN_IGNORED | IN_MOVE_SELF)))
		return 1;
	if (!watched || !event->len)
		return 0;
	if (find_child_place(watched->place, event->name, &child))
		return 1;
	snprintf(path, sizeof(path), "%s/%s", watched->path, event->name);
	return tell_roster(watch, watched->place, path, event->name, event->mask & (IN_CREATE | IN_MOVED_TO));
}

bool pod_watch_read(struct pod_watch *watch)
{
	alignas(struct inotify_event) char buffer[EVENT_BUFFER_SIZE];
	const ssize_t size = read(watch->fd, buffer, sizeof(buffer));
	bool needs_scan = false;

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const struct inotify_event *)(buffer + at);

		/* The scan tries a failure again, and reports it if it stays. */
		needs_scan |= handle_event(watch, event) != 0;
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	return needs_scan;
}

int pod_watch_fd(const struct pod_watch *watch)
{
	return watch->fd;
}

int pod_watch_new(const char *cgroup_root, const char *pod_logs, const struct maps *maps,
		  struct roster *roster, struct pod_watch **result)
{
	CLEANUP(free) struct pod_watch *watch = calloc(1, sizeof(*watch));

	if (!watch)
		return error_no_memory();
	*watch = (struct pod_watch){
		.cgroup_root = cgroup_root, .pod_logs = pod_logs, .maps = maps, .roster = roster};
	watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (watch->fd < 0)
		return error_errno("cannot watch for pods (raise fs.inotify.max_user_instances)");
	*result = TAKE(watch);
	return 0;
}

void pod_watch_free(struct pod_watch *watch)
{
	if (!watch)
		return;
	LIST_EACH (watched, &watch->watched)
		free(watched->path);
	LIST_DONE(&watch->watched);
	close(watch->fd);
	free(watch);
}
