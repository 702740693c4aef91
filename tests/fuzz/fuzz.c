#include "fuzz/fuzz.h"

#include <sys/param.h>

/* The audit wants a path that exists. */
const char fuzz_input_path[] = "/dev/null";

static struct {
	const uint8_t *bytes;
	size_t size;
} input;

static char *copy_input(void)
{
	char *text = calloc(1, input.size + 1);

	REQUIRE(text);
	return memcpy(text, input.bytes, input.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	input.bytes = bytes;
	input.size = size;

	CLEANUP(free) char *text = copy_input();

	error_write("no error");
	fuzz_one(text, size);
	return 0;
}

int __wrap_file_read(const char *path, size_t limit, char **text, size_t *size)
{
	if (!text_equal(path, fuzz_input_path) || input.size > limit)
		return error_set(-EACCES, "%s: not the fuzzer's input", path);
	*text = copy_input();
	if (size)
		*size = input.size;
	return 0;
}

void fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: required %s; the last error: ", file, line, condition);
	text_write_printable(stderr, error_message());
	putc('\n', stderr);
	abort();
}

size_t fuzz_piece(const char *at, const char *end)
{
	return MIN((size_t)(end - at), 1 + ((unsigned char)*at + (size_t)(end - at)) % 7);
}

/* YAML also ends a line at CR, and at U+0085, U+2028 and U+2029, which these bytes end. */
size_t fuzz_count_lines(const char *text, size_t size)
{
	size_t lines = 1;

	for (size_t i = 0; i < size; i++)
		lines += text[i] && strchr("\n\r\x85\xa8\xa9\x28\x29", text[i]);
	return lines;
}

bool fuzz_error_is_located(const char *name)
{
	const char *line = text_after(text_after(error_message(), name) ?: "", ":");
	char *rest;

	return line && strtoul(line, &rest, 10) > 0 && text_after(rest, ": ");
}

void fuzz_require_plain(char *text)
{
	for (const char *at = text; *at; at++)
		REQUIRE(*at == '\n' || (*at >= ' ' && *at <= '~'));
	free(text);
}

json_t *fuzz_require_json(char *text)
{
	json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

	REQUIRE(json);
	/* JSON does not escape DEL, which a terminal ignores. */
	for (char *del = text; (del = strchr(del, '\x7f'));)
		*del = ' ';
	fuzz_require_plain(text);
	return json;
}
