/* Formatted text for a finding, on the stack: findings_add copies it. */
#pragma once

#include "base/error.h"
#include "model/finding.h"

enum { PHRASE_SIZE = 2048 };

/* Lives to the end of the enclosing block. What does not fit is cut. */
#define PHRASE(...) phrase_append(&(struct phrase){.text = ""}, __VA_ARGS__)

/* For a `struct finding`'s initializer: CHAIN({action, grant, outcome}, ...). */
#define CHAIN(...)                                                                                           \
	.chain = (const struct finding_step[]){__VA_ARGS__},                                                 \
	.chain_length = ARRAY_SIZE(((const struct finding_step[]){__VA_ARGS__}))

struct phrase {
	char text[PHRASE_SIZE];
};

/* Returns all of the text. */
PRINTF_LIKE(2) const char *phrase_append(struct phrase *phrase, const char *format, ...);
/* A name that is safe to paste into a shell; else "NAME". Files are not held to the API server's rules. */
const char *phrase_shell_word(const char *name);
