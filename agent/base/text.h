/* Strings, and making other people's text safe to show. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"

/* Whether two strings are equal. NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
/* What follows `prefix`, or NULL when `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* A new string, or NULL when memory runs out. */
PRINTF_LIKE(1) char *text_format(const char *format, ...);
/* The same for the arguments that follow the calling function's `format`. */
#define TEXT_FORMAT_ARGUMENTS(format)                                                                        \
	({                                                                                                   \
		va_list arguments_;                                                                          \
		char *text_;                                                                                 \
		va_start(arguments_, format);                                                                \
		if (vasprintf(&text_, format, arguments_) < 0)                                               \
			text_ = NULL;                                                                        \
		va_end(arguments_);                                                                          \
		text_;                                                                                       \
	})

static inline const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Copies into an array, cutting what does not fit and zeroing the rest. NULL counts as empty. */
#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)
void text_copy(char *to, size_t size, const char *text);

/* Writes `text` with every byte outside printable ASCII as \xNN, so that it cannot drive a terminal, start
 * a line or pose as other text. */
void text_write_printable(FILE *out, const char *text);
/* Writes `ours` as it is, then `text` in that way, and a newline. */
void text_write_line(FILE *out, const char *ours, const char *text);
/* The printable form as a new string, or NULL when memory runs out. */
char *text_printable(const char *text);

/* A stream that builds a string. Zeroed, it is closed. */
struct text_stream {
	FILE *out;
	char *text;
	size_t size;
};

int text_stream_open(struct text_stream *stream);
/* Closes `out`, after which `text` and `size` are final. TAKE `text` to keep it. */
int text_stream_finish(struct text_stream *stream);
void text_stream_done(struct text_stream *stream);
