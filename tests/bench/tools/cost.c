/* lab-cost RUNS COMMAND...: runs it so many times with its output discarded, and prints the least wall and
 * CPU microseconds and the peak resident KiB. Exit status 1, which is a finding or a "no", is no failure. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../lab/tools/tool.h"

struct cost {
	long wall_us, cpu_us, peak_kib;
};

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long microseconds(struct timeval time)
{
	return time.tv_sec * 1000000 + time.tv_usec;
}

static struct cost run(char *const command[], const posix_spawn_file_actions_t *actions)
{
	const long began_us = now_us();
	struct rusage usage;
	pid_t child;
	int status;

	if (posix_spawnp(&child, command[0], actions, NULL, command, environ) != 0 ||
	    wait4(child, &status, 0, &usage) < 0)
		errx(2, "cannot run %s", command[0]);
	if (!WIFEXITED(status) || WEXITSTATUS(status) > 1)
		errx(2, "%s failed", command[0]);
	return (struct cost){now_us() - began_us, microseconds(usage.ru_utime) + microseconds(usage.ru_stime),
			     usage.ru_maxrss};
}

int main(int count, char *arguments[])
{
	struct cost best = {LONG_MAX, LONG_MAX, 0};
	posix_spawn_file_actions_t actions;

	if (count < 3)
		errx(2, "usage: lab-cost RUNS COMMAND...");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	for (long runs = tool_number(arguments[1], 1000); runs > 0; runs--) {
		const struct cost cost = run(arguments + 2, &actions);

		best = (struct cost){MIN(best.wall_us, cost.wall_us), MIN(best.cpu_us, cost.cpu_us),
				     MAX(best.peak_kib, cost.peak_kib)};
	}
	posix_spawn_file_actions_destroy(&actions);
	printf("%ld %ld %ld\n", best.wall_us, best.cpu_us, best.peak_kib);
	return 0;
}
