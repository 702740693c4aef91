#include "report/progress.h"

#include <stdbool.h>

#include "base/cleanup.h"

enum { BAR_WIDTH = 30 };

static bool drawn, explained;

void progress_show(size_t finished, size_t total)
{
	if (!total || !isatty(STDERR_FILENO))
		return;
	drawn = true;
	explained = false;
	fprintf(stderr, "\r[%-*.*s] %zu of %zu nodes\033[K", BAR_WIDTH, (int)(finished * BAR_WIDTH / total),
		"##############################", finished, total);
}

void progress_explain(const char *reason)
{
	if (drawn && !TAKE_AND_SET(explained, true))
		fprintf(stderr, ": %s", reason);
}

void progress_clear(void)
{
	if (TAKE_AND_SET(drawn, false))
		fputs("\r\033[K", stderr);
}
