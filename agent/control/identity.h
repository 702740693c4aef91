/* How the controller and the API server know each other: a certificate one way, and secret paths the other.
 * Both are replaced together, through three slots. All slots are trusted, and the current one is used. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/json.h"

enum identity_slot { IDENTITY_PREVIOUS, IDENTITY_CURRENT, IDENTITY_NEXT, IDENTITY_SLOTS };
enum { IDENTITY_PATH_SIZE = 160 };

/* All NULL in an empty slot. */
struct generation {
	char *certificate, *key, *secret;
	int64_t created_ms;
};

/* Zeroed, it is empty. */
struct identity {
	struct generation slots[IDENTITY_SLOTS];
};

/* What is damaged counts as empty. -ENOTSUP for the format of a later release. */
int identity_read(const json_t *secret, struct identity *identity);
/* The Secret's `data` for these generations, which may be NULL. NULL when memory runs out. */
json_t *identity_data(const struct generation *previous, const struct generation *current,
		      const struct generation *next);
void identity_done(struct identity *identity);

int generation_make(const char *host, struct generation *generation);
void generation_done(struct generation *generation);

/* Every slot's certificate as PEM, and the same in base64. New strings, or NULL when memory runs out. */
char *identity_authorities(const struct identity *identity);
char *identity_ca_bundle(const struct identity *identity);

/* "/WEBHOOK/SECRET" for the current slot, which must be filled. Returns `path`. */
const char *identity_path(const struct identity *identity, const char *webhook,
			  char path[IDENTITY_PATH_SIZE]);
bool identity_accepts(const struct identity *identity, const char *webhook, const char *path);
