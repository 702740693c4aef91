#include "report/json_stream.h"

#include "base/clock.h"
#include "base/text.h"

struct json_stream json_stream_open(FILE *out, const char *key)
{
	fprintf(out, "  \"%s\": [", key);
	return (struct json_stream){.out = out};
}

int json_stream_value(FILE *out, json_t *value)
{
	CLEANUP(json_decref) json_t *taken = value;
	CLEANUP(free) char *text = taken ? json_dumps(taken, JSON_ENSURE_ASCII | JSON_ENCODE_ANY) : NULL;

	if (!text)
		return error_no_memory();
	fputs(text, out);
	return 0;
}

int json_stream_add(struct json_stream *stream, json_t *item)
{
	fputs(stream->has_items ? ",\n    " : "\n    ", stream->out);
	stream->has_items = true;
	return json_stream_value(stream->out, item);
}

void json_stream_close(const struct json_stream *stream, const char *after)
{
	fprintf(stream->out, "%s]%s\n", stream->has_items ? "\n  " : "", after);
}

json_t *json_stream_text(const char *text)
{
	json_t *string = text ? json_string(text) : json_null();
	CLEANUP(free) char *printable = string ? NULL : text_printable(text);

	return string ?: json_string(printable);
}

json_t *json_stream_line(size_t line)
{
	return line ? json_integer((json_int_t)line) : json_null();
}

json_t *json_stream_time(int64_t wall_ms)
{
	char text[CLOCK_TEXT_SIZE];

	return wall_ms ? json_string(clock_format_time(wall_ms, text)) : json_null();
}
