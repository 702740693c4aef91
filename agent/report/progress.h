/* One line on standard error that counts nodes, and only if that is a terminal. */
#pragma once

#include <stddef.h>

void progress_show(size_t finished, size_t total);
/* Says why the count stands still, until it moves. Does nothing while there is no line. */
void progress_explain(const char *reason);
/* Erases the line, if there is one. */
void progress_clear(void);
