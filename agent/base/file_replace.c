#include "base/file_replace.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

/* systemd passes over names that start with a dot. */
static const char draft_name[] = ".podfence-draft";

int file_path(const char *directory, const char *name, char **path)
{
	*path = text_format("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/",
			    name + strspn(name, "/"));
	return *path ? 0 : error_no_memory();
}

int file_make_directories(const char *path)
{
	CLEANUP(free) char *prefix = strdup(path);

	if (!prefix)
		return error_no_memory();
	for (size_t end = 0; path[end];) {
		end += 1 + strcspn(path + end + 1, "/");
		prefix[end] = '\0';
		if (mkdir(prefix, 0755) < 0 && errno != EEXIST)
			return error_errno("cannot make %s", prefix);
		prefix[end] = path[end];
	}
	return 0;
}

int file_sync_directory(const char *path)
{
	CLEANUP(close) const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || fsync(fd) < 0 ? error_errno("cannot sync %s", path) : 0;
}

static int clear_draft(const char *directory, char **draft)
{
	TRY(file_path(directory, draft_name, draft));
	return unlink(*draft) < 0 && errno != ENOENT ? error_errno("cannot write in %s", directory) : 0;
}

static int publish_draft(const char *draft, const char *directory, const char *name)
{
	CLEANUP(free) char *path = NULL;

	TRY(file_path(directory, name, &path));
	if (rename(draft, path) == 0)
		return file_sync_directory(directory);

	const int code = error_errno("cannot replace %s", path);

	unlink(draft);
	return code;
}

int file_replace(const char *directory, const char *name, const char *bytes, size_t size, mode_t mode)
{
	CLEANUP(free) char *draft = NULL;

	TRY(clear_draft(directory, &draft));

	CLEANUP(fclose) FILE *out = fopen(draft, "wxe");

	if (out && fchmod(fileno(out), mode) == 0 && fwrite(bytes, 1, size, out) == size &&
	    fflush(out) == 0 && fsync(fileno(out)) == 0)
		return publish_draft(draft, directory, name);

	const int code = error_errno("cannot write %s in %s", name, directory);

	unlink(draft);
	return code;
}

int file_replace_link(const char *directory, const char *name, const char *target)
{
	CLEANUP(free) char *draft = NULL;

	TRY(clear_draft(directory, &draft));
	if (symlink(target, draft) < 0)
		return error_errno("cannot link %s in %s", name, directory);
	return publish_draft(draft, directory, name);
}
