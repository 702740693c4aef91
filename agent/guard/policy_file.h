/* The policy in force: the file's, or the last good one while the file is broken. */
#pragma once

#include <sys/stat.h>

#include "guard/maps.h"

/* Set the first four fields, and zero the rest. */
struct policy_file {
	/* Either may be NULL. */
	const char *path, *fallback;
	const struct cloud *cloud;
	/* Start from the pinned policy if there is one, whatever the file says. */
	bool prefer_pinned;

	/* Why the file was refused; empty when it was not. */
	char error[PROBLEM_SIZE];
	/* The built-in policy stands in for a file that has never been good. */
	bool improvised;
	/* The policy is the fallback, which may be out of date. */
	bool fell_back;
	struct stat seen, read;
};

/* Always gives a policy, short of memory: the file's, the pinned one, the fallback or the built-in one. */
int policy_file_start(struct policy_file *file, const struct maps *maps, struct policy **policy);
/* Returns whether there is a new policy. The file is read once it has stood still between two calls. */
bool policy_file_poll(struct policy_file *file, const struct maps *maps, struct policy **policy);

/* -ENOENT when none is pinned. */
int policy_read_pinned(const struct maps *maps, struct policy **policy);
