/* A manifest's documents and faults have lines that exist. A YAML document, written as JSON, reads back as
 * itself. */
#include "base/yaml.h"
#include "fuzz/fuzz.h"
#include "kube/manifest.h"

struct reading {
	struct manifest_listener listener;
	size_t lines;
};

/* libyaml puts the end of the input on a line of its own. */
static int take_fault(struct manifest_listener *listener, size_t line)
{
	REQUIRE(line >= 1 && line <= CONTAINER_OF(listener, struct reading, listener)->lines + 1);
	return 0;
}

static int take_document(struct manifest_listener *listener, json_t *json, size_t line)
{
	/* jansson refuses to write what is not UTF-8. */
	CLEANUP(free) char *text = json_dumps(json, JSON_ENCODE_ANY);

	REQUIRE(text);
	return take_fault(listener, line);
}

static int read_first(const char *text, size_t size, json_t **document)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;

	TRY(yaml_reader_new("input", text, size, (struct yaml_options){.lines = true}, &reader));
	return yaml_reader_next(reader, document);
}

void fuzz_one(const char *text, size_t size)
{
	struct reading reading = {{take_document, take_fault}, fuzz_count_lines(text, size)};
	CLEANUP(json_decref) json_t *document = NULL;
	CLEANUP(json_decref) json_t *again = NULL;

	REQUIRE(manifest_read(text, size, &reading.listener) == 0);
	REQUIRE(read_first(text, size, &document) >= 0 || fuzz_error_is_located("input"));

	CLEANUP(free) char *json = json_dumps(document, JSON_ENSURE_ASCII);

	/* YAML lacks some of JSON: surrogate pairs, for one. */
	if (!json || read_first(json, strlen(json), &again) <= 0)
		return;

	/* json_equal stops at a NUL in a key. */
	CLEANUP(free) char *json_again = json_dumps(again, JSON_ENSURE_ASCII);

	REQUIRE(text_equal(json, json_again));
}
