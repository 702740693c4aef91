#include "base/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"

static bool needs_quotes(const char *value)
{
	for (const char *c = value; *c; c++)
		if (*c <= ' ' || *c > '~' || strchr("\"=\\", *c))
			return true;
	return !*value;
}

static void write_field(FILE *out, const char *key, const char *value)
{
	if (!needs_quotes(value)) {
		fprintf(out, " %s=%s", key, value);
		return;
	}
	fprintf(out, " %s=\"", key);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			putc('\\', out);
		text_write_printable(out, (const char[]){*value, '\0'});
	}
	putc('"', out);
}

void log_write(const char *level, const char *message, ...)
{
	CLEANUP_DONE(text_stream_done) struct text_stream line = {0};
	char now[CLOCK_TEXT_SIZE];
	va_list fields;

	if (text_stream_open(&line) < 0)
		return;
	fprintf(line.out, "time=%s level=%s", clock_format_time(clock_wall_ms(), now), level);
	write_field(line.out, "msg", message);
	va_start(fields, message);
	for (const char *key; (key = va_arg(fields, const char *));) {
		const char *value = va_arg(fields, const char *);

		if (value)
			write_field(line.out, key, value);
	}
	va_end(fields);
	putc('\n', line.out);
	/* One write, so that threads cannot mix their lines. */
	if (text_stream_finish(&line) == 0)
		fwrite(line.text, 1, line.size, stderr);
}

const char *log_format_number(int64_t number, char text[LOG_NUMBER_SIZE])
{
	snprintf(text, LOG_NUMBER_SIZE, "%" PRId64, number);
	return text;
}
