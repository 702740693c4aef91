/* Changing a document's bytes mostly breaks its syntax, and so tests only the parser. This mutator changes
 * its tree: it adds, removes, copies and replaces values, with words from the dictionary. */
#include "base/yaml.h"
#include "fuzz/fuzz.h"

enum { WORD_SIZE = 512 };

/* A member of an object, or with no key an item of an array. */
struct slot {
	json_t *parent, *value;
	const char *key;
	size_t index;
};

DEFINE_PLAIN_LIST(slots, struct slot)

static struct strings words;
static unsigned random_state;

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t limit);

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
	char word[WORD_SIZE];

	REQUIRE(strings_add(&words, FUZZ_HOSTILE_TEXT) == 0 && strings_add(&words, "") == 0);
	for (int i = 1; i < *count; i++) {
		const char *path = text_after((*arguments)[i], "-dict=");
		CLEANUP(fclose) FILE *dictionary = path ? fopen(path, "r") : NULL;

		while (dictionary && fscanf(dictionary, " \"%511[^\"]\"", word) == 1)
			REQUIRE(strings_add(&words, word) == 0);
	}
	return 0;
}

static size_t pick(size_t count)
{
	return (size_t)rand_r(&random_state) % count;
}

static void collect(struct slots *slots, struct slot slot)
{
	struct slot child = {.parent = slot.value}, *added = LIST_ADD(slots);

	REQUIRE(added);
	*added = slot;
	json_array_foreach (slot.value, child.index, child.value)
		collect(slots, child);
	json_object_foreach (slot.value, child.key, child.value)
		collect(slots, child);
}

static json_t *mutate_text(const json_t *old)
{
	char text[WORD_SIZE];

	TEXT_COPY(text, json_string_value(old));
	return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, strlen(text), sizeof(text)));
}

static json_t *make_value(const struct slots *slots, const json_t *old)
{
	static const json_int_t numbers[] = {0, 1, -1, 3, 65536, INT32_MAX, INT64_MAX, INT64_MIN};

	switch (pick(12)) {
	case 0:
		return json_integer(numbers[pick(ARRAY_SIZE(numbers))]);
	case 1:
		return pick(4) ? json_boolean(pick(3)) : json_null();
	case 2:
		return json_pack("[o]", make_value(slots, old));
	case 3:
		return json_pack("{so}", words.items[pick(words.count)], make_value(slots, old));
	case 4:
		return json_string(FUZZ_HOSTILE_TEXT);
	case 5:
	case 6:
		return mutate_text(old) ?: json_real(0.1);
	case 7:
	case 8:
		return json_deep_copy(slots->items[pick(slots->count)].value);
	default:
		return json_string(words.items[pick(words.count)]);
	}
}

/* `slots` has the root first, which has no parent. */
static void mutate(const struct slots *slots)
{
	const struct slot *slot = &slots->items[1 + pick(slots->count - 1)];
	const char *other_key = slots->items[pick(slots->count)].key;

	switch (pick(6)) {
	case 0:
		slot->key ? json_object_del(slot->parent, slot->key)
			  : json_array_remove(slot->parent, slot->index);
		return;
	case 1:
	case 2:
		slot->key ? json_object_set_new(slot->parent,
						other_key && pick(2) ? other_key
								     : words.items[pick(words.count)],
						make_value(slots, slot->value))
			  : json_array_append_new(slot->parent, json_deep_copy(slot->value));
		return;
	default:
		slot->key ? json_object_set_new(slot->parent, slot->key, make_value(slots, slot->value))
			  : json_array_set_new(slot->parent, slot->index, make_value(slots, slot->value));
	}
}

static int write_documents(FILE *out, const json_t *documents)
{
	const json_t *document;
	size_t index;

	json_array_foreach (documents, index, document) {
		fputs(index ? "\n---\n" : "", out);
		json_dumpf(document, out, JSON_COMPACT | JSON_ENCODE_ANY);
	}
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t limit, unsigned seed)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	CLEANUP(json_decref) json_t *documents = json_array();
	CLEANUP_DONE(slots_done) struct slots slots = {0};

	random_state = seed;
	if (pick(8) == 0)
		return LLVMFuzzerMutate(bytes, size, limit);
	REQUIRE(yaml_reader_new(NULL, (const char *)bytes, size, (struct yaml_options){0}, &reader) == 0);
	/* Aliases share their values, so these are copies. */
	for (json_t *document; yaml_reader_next(reader, &document) > 0; json_decref(document))
		json_array_append_new(documents, json_deep_copy(document));
	collect(&slots, (struct slot){.value = documents});
	if (slots.count == 1)
		return LLVMFuzzerMutate(bytes, size, limit);
	mutate(&slots);

	CLEANUP(free) char *text = OUTPUT_OF(out, write_documents(out, documents));

	size = strnlen(text, limit);
	memcpy(bytes, text, size);
	return size;
}
