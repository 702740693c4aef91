#pragma once

#include <stdint.h>

enum { MS_PER_SECOND = 1000, NS_PER_MS = 1000000, CLOCK_TEXT_SIZE = 32 };

/* Milliseconds since boot, on the clock that BPF programs read. */
int64_t clock_monotonic_ms(void);
/* Milliseconds since 1970. */
int64_t clock_wall_ms(void);

/* "2027-01-02T16:04:44Z". Returns `text`. */
const char *clock_format_time(int64_t wall_ms, char text[CLOCK_TEXT_SIZE]);
/* Reads an RFC 3339 time, or a date alone as its midnight in UTC. Fractions of a second are dropped. */
int clock_parse_time(const char *text, int64_t *wall_ms);
/* "45s", "12m", "5h" or "3d". Returns `text`. */
const char *clock_format_span(int64_t ms, char text[CLOCK_TEXT_SIZE]);
