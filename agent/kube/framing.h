/* Cuts a response into its objects as the bytes arrive: the events of a watch, or the items of a list. It
 * only finds where they start and end; jansson parses them. No I/O. */
#pragma once

#include <stdbool.h>

#include "base/json.h"
#include "kube/buffer.h"

/* etcd holds 1.5 MiB an object, and JSON's escapes can make that six times as long. */
enum { KUBE_FRAME_LIMIT = 16 << 20 };

/* Set the first fields and zero the rest. After an error it needs kube_framer_done. */
struct kube_framer {
	/* Takes one object, which ends in a NUL and may be changed in place. An error ends the feed. */
	int (*frame)(struct kube_framer *framer, char *text, size_t size);
	/* The input is one list, not a series of events. */
	bool list;
	/* As in struct kube_query. */
	const char *const *unused_arrays;
	size_t memory_budget;
	/* KUBE_FRAME_LIMIT unless set. */
	size_t limit;

	struct kube_framer_state {
		/* `envelope` is the list without its items. */
		struct kube_buffer object, envelope;
		size_t depth, unused_depth;
		bool in_string, escaped, in_items, in_object;
		/* For the budget: the object's values so far, and its size and values where this field began.
		 */
		size_t values, field_start, field_values;
		/* `frame` may read this: a field of the object was emptied to keep it within the budget. */
		bool abridged;
	} state;
};

/* Fails with -EBADMSG for garbage, and -EFBIG for an object past the limit. */
int kube_framer_feed(struct kube_framer *framer, const char *bytes, size_t size);
/* Checks that the input was whole. For a list, gives all of it but its items. */
int kube_framer_finish(struct kube_framer *framer, json_t **envelope);
/* For `frame`: the memory that parsing its `size` bytes may take. The budget can empty only fields of an
 * object's metadata, spec or status, so bulk elsewhere may still exceed it. */
size_t kube_framer_cost(const struct kube_framer *framer, size_t size);
/* Also makes it ready for another response. */
void kube_framer_done(struct kube_framer *framer);

/* Parses any object that the API server can hold, changing `text` if need be. */
int kube_frame_parse(char *text, size_t size, json_t **object);
