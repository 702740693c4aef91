/* What the fuzzers share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/json.h"
#include "base/list.h"
#include "base/text.h"

/* What a tenant would write to take over a page or a terminal. */
#define FUZZ_HOSTILE_TEXT "<script>\x1b[2J\r\n\"'\xc3\xa9"

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

/* What `call` writes to `out`, as a new string. It must succeed. */
#define OUTPUT_OF(out, call)                                                                                 \
	({                                                                                                   \
		struct text_stream stream_ = {0};                                                            \
		REQUIRE(text_stream_open(&stream_) == 0);                                                    \
		FILE *out = stream_.out;                                                                     \
		REQUIRE((call) >= 0 && text_stream_finish(&stream_) == 0);                                   \
		stream_.text;                                                                                \
	})

/* Each fuzzer defines it. `text` has a NUL besides its `size` bytes. */
void fuzz_one(const char *text, size_t size);

/* The one path that file_read finds. It holds the input. */
extern const char fuzz_input_path[];

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);
/* The size of the next piece in which to feed an input, which the input itself decides. */
size_t fuzz_piece(const char *at, const char *end);
size_t fuzz_count_lines(const char *text, size_t size);
/* Whether error_message() starts with "NAME:LINE: ". */
bool fuzz_error_is_located(const char *name);

/* These free `text`. The first wants nothing but lines of printable ASCII. */
void fuzz_require_plain(char *text);
json_t *fuzz_require_json(char *text);
