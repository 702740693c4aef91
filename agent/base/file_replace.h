/* Changing files so that a crash, or a power cut, leaves the old one or the new one. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* "DIRECTORY/NAME" as a new string. */
int file_path(const char *directory, const char *name, char **path);

/* Makes a directory and its missing parents. */
int file_make_directories(const char *path);
/* Waits until the directory's entries are on the disk. */
int file_sync_directory(const char *path);

int file_replace(const char *directory, const char *name, const char *bytes, size_t size, mode_t mode);
int file_replace_link(const char *directory, const char *name, const char *target);
