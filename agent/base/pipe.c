#include "base/pipe.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/error.h"

static int set_flags(int fd, int flags)
{
	return fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fcntl(fd, F_SETFL, flags) < 0
		       ? error_errno("cannot set up a pipe")
		       : 0;
}

/* macOS has no pipe2. */
int pipe_open(int ends[2], int write_flags)
{
	int made[2];

	if (pipe(made) < 0)
		return error_errno("cannot make a pipe");

	CLEANUP(close) int reading = made[0];
	CLEANUP(close) int writing = made[1];

	TRY(set_flags(reading, O_NONBLOCK));
	TRY(set_flags(writing, write_flags));
	ends[0] = TAKE_FD(reading);
	ends[1] = TAKE_FD(writing);
	return 0;
}
