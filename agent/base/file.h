#pragma once

#include <dirent.h>
#include <stddef.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(DIR, closedir)

/* Reads a whole file into a new string, which also ends in a NUL. More than `limit` bytes is -EFBIG.
 * `size` may be NULL. */
int file_read(const char *path, size_t limit, char **text, size_t *size);
/* The same for an open file or pipe; `name` is for messages. */
int file_read_fd(int fd, const char *name, size_t limit, char **text, size_t *size);
/* Reads a small file that holds one value, such as a token, without the white space after it. */
int file_read_value(const char *path, char **value);

/* The next entry other than "." and "..", or NULL at the end. */
const struct dirent *file_next_entry(DIR *directory);
/* Removes a file, or a directory with all below it. One that is already gone is no error. */
int file_remove_tree(const char *path);
