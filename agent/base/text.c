#include "base/text.h"

#include <string.h>

#include "base/cleanup.h"

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *text_format(const char *format, ...)
{
	return TEXT_FORMAT_ARGUMENTS(format);
}

void text_copy(char *to, size_t size, const char *text)
{
	const size_t length = text ? strnlen(text, size - 1) : 0;

	if (length)
		memmove(to, text, length);
	memset(to + length, 0, size - length);
}

void text_write_printable(FILE *out, const char *text)
{
	/* In runs, since each write to standard error is a system call. */
	while (*text) {
		const char *start = text;

		while (*text >= ' ' && *text <= '~')
			text++;
		fwrite(start, 1, (size_t)(text - start), out);
		if (*text)
			fprintf(out, "\\x%02x", (unsigned char)*text++);
	}
}

void text_write_line(FILE *out, const char *ours, const char *text)
{
	fputs(ours, out);
	text_write_printable(out, text);
	putc('\n', out);
}

char *text_printable(const char *text)
{
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};

	if (text_stream_open(&stream) < 0)
		return NULL;
	text_write_printable(stream.out, text);
	return text_stream_finish(&stream) < 0 ? NULL : TAKE(stream.text);
}

int text_stream_open(struct text_stream *stream)
{
	stream->out = open_memstream(&stream->text, &stream->size);
	return stream->out ? 0 : error_no_memory();
}

int text_stream_finish(struct text_stream *stream)
{
	const bool failed = ferror(stream->out);

	return fclose(TAKE(stream->out)) != 0 || failed || !stream->text ? error_no_memory() : 0;
}

void text_stream_done(struct text_stream *stream)
{
	if (stream->out)
		fclose(TAKE(stream->out));
	free(TAKE(stream->text));
}
