/* The answers of can-i and who-can, in words and as JSON. */
#pragma once

#include "cmd/question.h"
#include "rules/phrase.h"

/* "create deployments.apps/scale named web in namespace team-a". */
const char *answer_request_text(const struct question *question, struct phrase *text);
/* " (rbac.yaml:12)", or "" for an object that no file defines. */
const char *answer_origin_text(struct origin origin, struct phrase *text);
/* Lists what could not be examined, if anything, after an empty line. */
void answer_print_unexamined(const struct question *question);

/* Prints the members of `more`, and "request", "grants" and "unexamined". Takes `more`; NULL is taken as a
 * failed allocation. */
int answer_print_json(const struct question *question, json_t *more);
