/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/cleanup.h"
#include "base/text.h"

#define assert_ok(call) expect_outcome(call, 0, "", __FILE__, __LINE__)
/* `part` is some of the error's message. */
#define assert_fails(call, code, part) expect_outcome(call, code, part, __FILE__, __LINE__)
#define assert_contains(text, part) expect_part(text, part, __FILE__, __LINE__)

static inline void expect_part(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("\"%s\" does not contain \"%s\"\n", text ?: "(null)", part);
	_fail(file, line);
	abort();
}

static inline void expect_outcome(int result, int code, const char *part, const char *file, int line)
{
	if (code < 0 ? result != code : result < 0) {
		print_error("gave %d, not %d: %s\n", result, code, error_message());
		_fail(file, line);
		abort();
	}
	expect_part(error_message(), part, file, line);
}

/* A new string with " for each ', so that JSON can be written in C. */
char *with_double_quotes(const char *text);
void write_text_file(const char *path, const char *text);
