#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/error.h"
#include "base/list.h"

static int64_t read_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * MS_PER_SECOND + now.tv_nsec / NS_PER_MS;
}

int64_t clock_monotonic_ms(void)
{
	return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
	return read_ms(CLOCK_REALTIME);
}

const char *clock_format_time(int64_t wall_ms, char text[CLOCK_TEXT_SIZE])
{
	const time_t seconds = wall_ms / MS_PER_SECOND;
	struct tm parts;

	if (!gmtime_r(&seconds, &parts) || !strftime(text, CLOCK_TEXT_SIZE, "%FT%TZ", &parts))
		text[0] = '\0';
	return text;
}

/* Reads "Z" or "+02:00", which only some C libraries' %z does. Returns what follows, or NULL. */
static const char *parse_zone(const char *text, int *offset_seconds)
{
	struct tm parts = {0};

	if (*text == 'Z')
		return text + 1;

	const char *rest = *text == '+' || *text == '-' ? strptime(text + 1, "%H:%M", &parts) : NULL;

	*offset_seconds = (*text == '-' ? -60 : 60) * (parts.tm_hour * 60 + parts.tm_min);
	return rest;
}

int clock_parse_time(const char *text, int64_t *wall_ms)
{
	struct tm parts = {0};
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	int offset = 0;

	if (rest && *rest)
		rest = strptime(rest, "T%H:%M:%S", &parts);
	if (rest && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (rest && *rest)
		rest = parse_zone(rest, &offset);
	if (!rest || *rest)
		return error_set(-EINVAL, "\"%s\" is not a time such as 2027-01-31 or 2027-01-31T12:00:00Z",
				 text);
	*wall_ms = ((int64_t)timegm(&parts) - offset) * MS_PER_SECOND;
	return 0;
}

const char *clock_format_span(int64_t ms, char text[CLOCK_TEXT_SIZE])
{
	static const struct {
		int64_t seconds;
		char letter;
	} units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
	const int64_t seconds = ms > 0 ? ms / MS_PER_SECOND : 0;
	size_t i = 0;

	/* "90m" says more than "1h". */
	while (i + 1 < ARRAY_SIZE(units) && seconds < 2 * units[i].seconds)
		i++;
	snprintf(text, CLOCK_TEXT_SIZE, "%" PRId64 "%c", seconds / units[i].seconds, units[i].letter);
	return text;
}
