#include "base/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <ftw.h>

#include "base/text.h"

enum { FIRST_BUFFER = 8192, VALUE_LIMIT = 65536, OPEN_DIRECTORIES = 16 };

int file_read_fd(int fd, const char *name, size_t limit, char **text, size_t *size)
{
	CLEANUP(free) char *buffer = NULL;
	size_t used = 0, capacity = 0;

	for (ssize_t got = -1; got != 0;) {
		if (used == capacity) {
			capacity = capacity ? capacity * 2 : FIRST_BUFFER;
			if (capacity > limit)
				capacity = limit + 1;

			char *grown = realloc(buffer, capacity + 1);

			if (!grown)
				return error_no_memory();
			buffer = grown;
		}
		got = read(fd, buffer + used, capacity - used);
		if (got < 0 && errno != EINTR)
			return error_errno("%s", name);
		if (got > 0)
			used += (size_t)got;
		if (used > limit)
			return error_set(-EFBIG, "%s: larger than the limit of %zu bytes", name, limit);
	}
	buffer[used] = '\0';
	*text = TAKE(buffer);
	if (size)
		*size = used;
	return 0;
}

int file_read(const char *path, size_t limit, char **text, size_t *size)
{
	CLEANUP(close) const int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? error_errno("%s", path) : file_read_fd(fd, path, limit, text, size);
}

int file_read_value(const char *path, char **value)
{
	size_t size;

	TRY(file_read(path, VALUE_LIMIT, value, &size));
	while (size > 0 && isspace((unsigned char)(*value)[size - 1]))
		(*value)[--size] = '\0';
	return 0;
}

const struct dirent *file_next_entry(DIR *directory)
{
	const struct dirent *entry;

	do
		entry = readdir(directory);
	while (entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")));
	return entry;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status, (void)type, (void)position;
	return remove(path) < 0 && errno != ENOENT ? -1 : 0;
}

int file_remove_tree(const char *path)
{
	if (nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
		return error_errno("cannot remove %s", path);
	return 0;
}
