#include "kube/framing.h"

#include <sys/param.h>

#include "base/list.h"
#include "checks.h"

struct cutter {
	struct kube_framer framer;
	json_t *objects, *envelope;
};

static int collect(struct kube_framer *framer, char *text, size_t size)
{
	json_t *object;

	TRY(kube_frame_parse(text, size, &object));
	return json_array_append_new(CONTAINER_OF(framer, struct cutter, framer)->objects, object);
}

static void cutter_done(struct cutter *cutter)
{
	kube_framer_done(&cutter->framer);
	json_decref(TAKE(cutter->objects));
	json_decref(TAKE(cutter->envelope));
}

/* In pieces of at most `longest` bytes, each in a block of its own so that reading past one is caught. */
static int cut(struct cutter *cutter, const char *text, size_t longest, unsigned *seed)
{
	cutter_done(cutter);
	cutter->framer.frame = collect;
	cutter->objects = json_array();
	for (size_t left = strlen(text); left > 0;) {
		const size_t wanted = 1 + (size_t)rand_r(seed) % longest, size = MIN(left, wanted);
		CLEANUP(free) char *piece = memcpy(malloc(size), text, size);

		TRY(kube_framer_feed(&cutter->framer, piece, size));
		text += size;
		left -= size;
	}
	return kube_framer_finish(&cutter->framer, &cutter->envelope);
}

static int cut_quoted(struct cutter *cutter, const char *text)
{
	CLEANUP(free) char *json = with_double_quotes(text);

	return cut(cutter, json, 3, &(unsigned){1});
}

static void assert_json(const json_t *value, const char *expected)
{
	CLEANUP(free) char *wanted = with_double_quotes(expected);
	CLEANUP(free) char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII);

	assert_string_equal(text, wanted);
}

static const char *const awkward[] = {"a",
				      "items",
				      "managedFields",
				      "\"managedFields",
				      "\"managedFields\":[",
				      "\\",
				      "\"",
				      "}]",
				      "{[",
				      "\\\"",
				      "\\u0000",
				      "é\n",
				      ""};

static const char *pick(unsigned *seed)
{
	return awkward[(size_t)rand_r(seed) % ARRAY_SIZE(awkward)];
}

static json_t *random_value(unsigned *seed, int depth, int type)
{
	if (type == 2 || depth == 0)
		return json_string(pick(seed));
	if (type == 3)
		return json_integer(rand_r(seed));

	json_t *value = type == 0 ? json_object() : json_array();

	for (int left = rand_r(seed) % 5; left > 0; left--) {
		json_t *member = random_value(seed, depth - 1, rand_r(seed) % 4);

		if (type == 0)
			json_object_set_new(value, pick(seed), member);
		else
			json_array_append_new(value, member);
	}
	return value;
}

static void empty_managed_fields(json_t *value)
{
	const char *key;
	size_t index;
	json_t *member;

	json_array_clear(json_object_get(value, "managedFields"));
	json_object_foreach (value, key, member)
		empty_managed_fields(member);
	json_array_foreach (value, index, member)
		empty_managed_fields(member);
}

static char *serialize(json_t *objects, bool list, size_t flags)
{
	struct text_stream stream = {0};
	CLEANUP(json_decref)
	json_t *whole =
		json_pack("{s:[{}], s:O, s:{s:s}}", "other", "items", objects, "metadata", "continue", "]");
	json_t *object;
	size_t index;

	if (list)
		return json_dumps(whole, flags);
	assert_ok(text_stream_open(&stream));
	json_array_foreach (objects, index, object) {
		json_dumpf(object, stream.out, flags);
		fputs(index % 2 ? "\r\n" : "", stream.out);
	}
	assert_ok(text_stream_finish(&stream));
	return stream.text;
}

static void any_split_gives_the_same_objects(void **state)
{
	(void)state;
	for (unsigned round = 0; round < 1000; round++) {
		unsigned seed = round;
		CLEANUP_DONE(cutter_done) struct cutter cutter = {.framer.list = round % 2};
		CLEANUP(json_decref) json_t *objects = json_array();

		for (int left = rand_r(&seed) % 5; left > 0; left--)
			json_array_append_new(objects, random_value(&seed, 4, 0));

		CLEANUP(free)
		char *text =
			serialize(objects, cutter.framer.list, round % 3 ? JSON_COMPACT : JSON_INDENT(1));

		assert_ok(cut(&cutter, text, (size_t)1 << round % 11, &seed));
		empty_managed_fields(objects);
		if (!json_equal(cutter.objects, objects))
			fail_msg("seed %u: %s", round, text);
		if (cutter.framer.list)
			assert_json(cutter.envelope, "{'other':[{}],'items':[],'metadata':{'continue':']'}}");
	}
}

/* With no array dropped, whatever the framer accepts as a list must have the items that jansson finds. */
static void damaged_lists_are_refused_or_read_rightly(void **state)
{
	static const char *const none[] = {NULL}, bytes[] = "{}[]\",:\\ x";

	(void)state;
	for (unsigned round = 0; round < 2000; round++) {
		unsigned seed = round;
		CLEANUP_DONE(cutter_done)
		struct cutter cutter = {.framer = {.list = true, .unused_arrays = none}};
		CLEANUP(json_decref) json_t *objects = json_pack("[o, {}]", random_value(&seed, 3, 0));
		CLEANUP(free) char *text = serialize(objects, true, JSON_COMPACT);

		text[(size_t)rand_r(&seed) % strlen(text)] = bytes[(size_t)rand_r(&seed) % strlen(bytes)];

		CLEANUP(json_decref) json_t *parsed = json_loads(text, 0, NULL);

		if (cut(&cutter, text, 16, &seed) == 0 && parsed)
			assert_true(json_equal(cutter.objects, JSON_AT(parsed, "items")));
	}
}

static void bad_input_is_refused(void **state)
{
	static const struct {
		bool list;
		int error;
		const char *text;
	} cases[] = {
		{false, -EBADMSG, "<html>"},
		{false, -EBADMSG, "{}}"},
		{false, -EBADMSG, "[{}]"},
		{false, -EBADMSG, "{'a':tru}"},
		{false, -ECONNABORTED, "{'a':'}"},
		{true, -ECONNABORTED, ""},
		{true, -ECONNABORTED, "{'items':[{}"},
		{true, -EBADMSG, "{'items':[1]}"},
		{true, -EBADMSG, "{'items':[]}{'items':[]}"},
		{true, -EBADMSG, "{'kind':'Status'}"},
		{true, -EFBIG, "{'items':[{'a':'0123456789012345678901234567890123456789'}]}"},
		{true, -EFBIG, "{'a':'0123456789012345678901234567890123456789','items':[]}"},
	};

	(void)state;
	EACH (bad, cases) {
		CLEANUP_DONE(cutter_done) struct cutter cutter = {.framer = {.list = bad->list, .limit = 40}};

		assert_fails(cut_quoted(&cutter, bad->text), bad->error, "answer");
	}
}

static void unused_arrays_do_not_count_against_the_limit(void **state)
{
	CLEANUP_DONE(cutter_done)
	struct cutter cutter = {.framer = {.limit = 40, .unused_arrays = (const char *const[]){"env", NULL}}};

	(void)state;
	assert_ok(cut_quoted(&cutter,
			     "{'env':['0123456789012345678901234567890123456789'],'l':{'env':'prod'}}"));
	assert_json(cutter.objects, "[{'env':[],'l':{'env':'prod'}}]");
}

static void a_field_past_the_budget_arrives_empty(void **state)
{
	CLEANUP_DONE(cutter_done) struct cutter cutter = {.framer = {.list = true, .memory_budget = 3000}};

	(void)state;
	assert_ok(cut_quoted(
		&cutter,
		"{'items':[{'spec':{'a':[1],'b':{'c':[1,2,3,4,5,6,7,8,9,[{}]],'d':'}'},'e':[2],'f':3}}]}"));
	assert_json(cutter.objects, "[{'spec':{'a':[1],'b':{},'e':[2],'f':3}}]");
	assert_true(cutter.framer.state.abridged);
}

static void abridging_gives_valid_objects_however_they_are_split(void **state)
{
	(void)state;
	for (unsigned round = 0; round < 500; round++) {
		unsigned seed = round;
		CLEANUP_DONE(cutter_done)
		struct cutter whole = {.framer = {.list = round % 2, .memory_budget = 1 + round * 20}};
		CLEANUP_DONE(cutter_done) struct cutter split = whole;
		CLEANUP(json_decref)
		json_t *objects = json_pack("[o, o]", random_value(&seed, 7, 0), random_value(&seed, 7, 0));
		CLEANUP(free) char *text = serialize(objects, whole.framer.list, JSON_COMPACT);

		assert_ok(cut(&whole, text, SIZE_MAX, &seed));
		assert_ok(cut(&split, text, 4, &seed));
		assert_int_equal(json_array_size(whole.objects), 2);
		assert_true(json_equal(whole.objects, split.objects));
	}
}

static void no_valid_object_is_unreadable(void **state)
{
	CLEANUP_DONE(cutter_done) struct cutter cutter = {0};

	(void)state;
	assert_ok(cut_quoted(&cutter,
			     "{'k\\u0000':'a\\u0000b','plain':'\\\\u0000'}{'n':100000000000000000000}"));
	assert_json(cutter.objects, "[{'k\\uFFFD':'a\\uFFFDb','plain':'\\\\u0000'},{'n':1e20}]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_split_gives_the_same_objects),
		cmocka_unit_test(damaged_lists_are_refused_or_read_rightly),
		cmocka_unit_test(bad_input_is_refused),
		cmocka_unit_test(unused_arrays_do_not_count_against_the_limit),
		cmocka_unit_test(a_field_past_the_budget_arrives_empty),
		cmocka_unit_test(abridging_gives_valid_objects_however_they_are_split),
		cmocka_unit_test(no_valid_object_is_unreadable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
