/* A watch or a list gives the same objects however its bytes are split, and the objects that jansson finds in
 * the whole. */
#include "fuzz/fuzz.h"
#include "kube/framing.h"

struct reading {
	struct kube_framer framer;
	json_t *objects;
};

static int take_frame(struct kube_framer *framer, char *text, size_t size)
{
	json_t *object;

	REQUIRE(text[size] == '\0' && size <= (framer->limit ?: KUBE_FRAME_LIMIT));
	TRY(kube_frame_parse(text, size, &object));
	return json_array_append_new(CONTAINER_OF(framer, struct reading, framer)->objects,
				     json_pack("[ob]", object, framer->state.abridged));
}

/* Each object with whether it was abridged, and then whether all went well. */
static json_t *read_all(struct kube_framer framer, const char *at, const char *end, bool in_pieces)
{
	struct reading reading = {framer, json_array()};
	CLEANUP(json_decref) json_t *envelope = NULL;
	int result = 0;

	reading.framer.frame = take_frame;
	for (size_t piece; at < end && result == 0; at += piece) {
		piece = in_pieces ? fuzz_piece(at, end) : (size_t)(end - at);
		result = kube_framer_feed(&reading.framer, at, piece);
	}
	result = result ?: kube_framer_finish(&reading.framer, &envelope);
	kube_framer_done(&reading.framer);
	return json_pack("[obO?]", reading.objects, result == 0, envelope);
}

void fuzz_one(const char *text, size_t size)
{
	static const struct kube_framer framers[] = {
		{0},
		{.list = true},
		{.limit = 200},
		{.memory_budget = 3000},
		{.list = true, .memory_budget = 3000},
	};

	EACH (framer, framers) {
		CLEANUP(json_decref) json_t *whole = read_all(*framer, text, text + size, false);
		CLEANUP(json_decref) json_t *pieces = read_all(*framer, text, text + size, true);

		REQUIRE(json_equal(whole, pieces));
	}

	CLEANUP(json_decref) json_t *event = json_loadb(text, size, 0, NULL);
	CLEANUP(json_decref) json_t *expected = json_pack("[[[O?b]]bn]", event, false, true);
	CLEANUP(json_decref) json_t *framed = read_all(framers[0], text, text + size, true);

	REQUIRE(!json_is_object(event) || strstr(text, "managedFields") || json_equal(framed, expected));
}
