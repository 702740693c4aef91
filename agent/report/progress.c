#include "report/progress.h"

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/clock.h"

enum { BAR_WIDTH = 30, PAUSE_MS = 100 };

/* When the line was drawn; 0 while there is none. */
static int64_t drawn_ms;
static bool explained;

void progress_show(size_t finished, size_t total)
{
	const int64_t now = clock_monotonic_ms();

	if (!total || (drawn_ms && now - drawn_ms < PAUSE_MS && finished < total) || !isatty(STDERR_FILENO))
		return;
	drawn_ms = now;
	explained = false;
	fprintf(stderr, "\r[%-*.*s] %zu of %zu nodes\033[K", BAR_WIDTH, (int)(finished * BAR_WIDTH / total),
		"##############################", finished, total);
}

void progress_explain(const char *reason)
{
	if (drawn_ms && !TAKE_AND_SET(explained, true))
		fprintf(stderr, ": %s", reason);
}

void progress_clear(void)
{
	if (TAKE_AND_SET(drawn_ms, 0))
		fputs("\r\033[K", stderr);
}
