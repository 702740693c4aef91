/* The documents in a manifest file, as kubectl finds them: YAML, JSON, or a stream of either. The elements
 * of a list come one at a time, each with its own line, and then the list without them. */
#pragma once

#include "base/json.h"

/* An error from either callback ends the reading. */
struct manifest_listener {
	/* `json` may be any value, and the listener may change it. */
	int (*document)(struct manifest_listener *listener, json_t *json, size_t line);
	/* error_message() says what is wrong. Reading goes on after the next "---". */
	int (*fault)(struct manifest_listener *listener, size_t line);
};

int manifest_read(const char *text, size_t size, struct manifest_listener *listener);
/* Gives an item that has no kind that of its list, if that is a typed one such as a PodList. */
int manifest_inherit_kind(json_t *item, const json_t *list);
