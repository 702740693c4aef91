#include "kube/framing.h"

#include <string.h>

#include "base/error.h"

/* A list's items lie inside its object and that object's array. */
enum { ITEM_DEPTH = 2, KEPT_CAPACITY = 64 * 1024 };

/* What jansson takes at most, roughly, while it parses. */
enum { MEMORY_PER_BYTE = 4, MEMORY_PER_VALUE = 200 };

/* Of what lies directly in an object's metadata, spec or status. An event wraps its object. */
static size_t field_depth(const struct kube_framer *framer)
{
	return (framer->list ? ITEM_DEPTH : 1) + 3;
}

static bool is_space(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Whether the "[" at the end of `buffer` is the value of a key in `names`. */
static bool opens_array_named(const struct kube_buffer *buffer, const char *const *names)
{
	size_t end = buffer->size - 1;

	while (end > 0 && (is_space(buffer->bytes[end - 1]) || buffer->bytes[end - 1] == ':'))
		end--;
	for (; *names; names++) {
		const size_t length = strlen(*names);

		if (end < length + 3)
			continue;

		const char *key = buffer->bytes + end - 1 - length;

		if (key[-1] == '"' && key[-2] != '\\' && key[length] == '"' &&
		    memcmp(key, *names, length) == 0)
			return true;
	}
	return false;
}

size_t kube_framer_cost(const struct kube_framer *framer, size_t size)
{
	return size * MEMORY_PER_BYTE + framer->state.values * MEMORY_PER_VALUE;
}

/* Stores the bytes from `*kept` to `end` with whatever they are part of. */
static int keep(struct kube_framer *framer, const char **kept, const char *end)
{
	struct kube_framer_state *state = &framer->state;
	const char *start = TAKE_AND_SET(*kept, end);

	if (state->unused_depth || (!state->in_object && (state->in_items || !framer->list)))
		return 0;
	TRY_WITH(kube_buffer_append(state->in_object ? &state->object : &state->envelope, start,
				    (size_t)(end - start), framer->limit ?: KUBE_FRAME_LIMIT),
		 "an object in the answer");
	if (state->field_start && kube_framer_cost(framer, state->object.size) > framer->memory_budget) {
		state->object.size = state->field_start;
		state->values = state->field_values;
		state->unused_depth = field_depth(framer);
		state->abridged = true;
	}
	return 0;
}

/* After an opening bracket: notes where to cut back to, should this be a field that breaks the budget. */
static int mark_field(struct kube_framer *framer, const char **kept, const char *at)
{
	struct kube_framer_state *state = &framer->state;

	if (!framer->memory_budget || !state->in_object || state->unused_depth ||
	    state->depth != field_depth(framer))
		return 0;
	TRY(keep(framer, kept, at + 1));
	state->field_start = state->object.size;
	state->field_values = state->values;
	return 0;
}

static const char *skip_string(struct kube_framer_state *state, const char *at, const char *end)
{
	bool escaped = state->escaped;

	for (; at < end && (escaped || *at != '"'); at++)
		escaped = !escaped && *at == '\\';
	state->escaped = escaped;
	state->in_string = at == end;
	return at == end ? end : at + 1;
}

static int open_object(struct kube_framer *framer, const char **kept, const char *at)
{
	struct kube_framer_state *state = &framer->state;

	if (!state->in_object && (state->in_items || !framer->list)) {
		*kept = at;
		state->in_object = true;
		state->abridged = false;
		state->values = 0;
	}
	state->depth++;
	return mark_field(framer, kept, at);
}

static int open_array(struct kube_framer *framer, const char **kept, const char *at)
{
	static const char *const items[] = {"items", NULL}, *const managed[] = {"managedFields", NULL};
	struct kube_framer_state *state = &framer->state;

	state->depth++;
	TRY(keep(framer, kept, at + 1));
	if (state->unused_depth)
		return 0;
	if (!state->in_object)
		state->in_items = state->depth == ITEM_DEPTH && opens_array_named(&state->envelope, items);
	else if (opens_array_named(&state->object, framer->unused_arrays ?: managed))
		state->unused_depth = state->depth;
	return mark_field(framer, kept, at);
}

static int close_value(struct kube_framer *framer, const char **kept, const char *at)
{
	struct kube_framer_state *state = &framer->state;
	const size_t closed = state->depth--;

	if (state->field_start && closed == field_depth(framer)) {
		TRY(keep(framer, kept, at));
		state->field_start = 0;
	}
	if (closed == state->unused_depth) {
		state->unused_depth = 0;
		*kept = at;
	} else if (state->in_items && closed == ITEM_DEPTH) {
		state->in_items = false;
		*kept = at;
	} else if (state->in_object && state->depth == (framer->list ? ITEM_DEPTH : 0)) {
		TRY(keep(framer, kept, at + 1));
		state->in_object = false;
		TRY(framer->frame(framer, state->object.bytes, TAKE_AND_SET(state->object.size, 0)));
		if (state->object.capacity > KEPT_CAPACITY)
			kube_buffer_done(&state->object);
	}
	return 0;
}

/* Nothing between objects reaches the parser, so it is checked here. */
static bool is_garbage(const struct kube_framer_state *state, char c)
{
	if (state->in_object || (state->depth > 0 && !state->in_items))
		return false;
	return c != '{' && !is_space(c) && !(state->in_items && (c == ',' || c == ']'));
}

int kube_framer_feed(struct kube_framer *framer, const char *bytes, size_t size)
{
	struct kube_framer_state *state = &framer->state;
	const char *const end = bytes + size;
	const char *kept = bytes;

	for (const char *at = bytes; at < end;) {
		if (state->in_string) {
			at = skip_string(state, at, end);
			continue;
		}
		if (is_garbage(state, *at))
			return error_set(-EBADMSG,
					 "the answer has the byte 0x%02x where a JSON object should start",
					 (unsigned char)*at);
		state->values += !state->unused_depth && (*at == ',' || *at == '{' || *at == '[');
		if (*at == '"')
			state->in_string = true;
		else if (*at == '{')
			TRY(open_object(framer, &kept, at));
		else if (*at == '[')
			TRY(open_array(framer, &kept, at));
		else if (*at == '}' || *at == ']')
			TRY(close_value(framer, &kept, at));
		at++;
	}
	return keep(framer, &kept, end);
}

int kube_framer_finish(struct kube_framer *framer, json_t **result)
{
	const struct kube_framer_state *state = &framer->state;
	CLEANUP(json_decref) json_t *envelope = NULL;

	if (state->depth > 0 || (framer->list && state->envelope.size == 0))
		return error_set(-ECONNABORTED, "the answer was cut short");
	if (!framer->list)
		return 0;
	TRY(kube_frame_parse(state->envelope.bytes, state->envelope.size, &envelope));

	/* Any other object would pass for an empty list, and so for a cluster with nothing wrong. */
	const json_t *items = json_object_get(envelope, "items");

	if (!json_is_null(items) && (!json_is_array(items) || json_array_size(items) > 0))
		return error_set(-EBADMSG, "the answer is not a list");
	*result = TAKE(envelope);
	return 0;
}

void kube_framer_done(struct kube_framer *framer)
{
	kube_buffer_done(&framer->state.object);
	kube_buffer_done(&framer->state.envelope);
	framer->state = (struct kube_framer_state){0};
}

/* Tenants can put a NUL in keys, which jansson refuses, and in values, which C would cut short. */
static void replace_nuls(char *text, size_t size)
{
	static const char nul[] = "\\u0000", replacement[] = "\\ufffd";
	const char *const end = text + size;

	for (char *at = text; at < end && (at = memchr(at, '\\', (size_t)(end - at)));
	     at += at + 1 < end ? 2 : 1)
		if ((size_t)(end - at) >= sizeof(nul) - 1 && memcmp(at, nul, sizeof(nul) - 1) == 0)
			memcpy(at, replacement, sizeof(replacement) - 1);
}

int kube_frame_parse(char *text, size_t size, json_t **result)
{
	json_error_t error;

	replace_nuls(text, size);

	CLEANUP(json_decref) json_t *object = json_loadb(text, size, 0, &error);

	/* Go writes a float such as 1e20 with all its digits. */
	if (!object && json_error_code(&error) == json_error_numeric_overflow)
		object = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, &error);
	if (!json_is_object(object))
		return error_set(-EBADMSG, "the answer is not a JSON object (at byte %d)", error.position);
	*result = TAKE(object);
	return 0;
}
