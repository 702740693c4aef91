#pragma once

/* Makes a pipe whose ends close on exec, and whose reading end, `ends[0]`, never blocks. `write_flags` is 0
 * or O_NONBLOCK. */
int pipe_open(int ends[2], int write_flags);
