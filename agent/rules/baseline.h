/* Findings that do not fail an audit: those known already, and those waived for a reason until a date.
 * docs/audit.md has the format. */
#pragma once

#include <stdint.h>

#include "model/audit.h"

enum { BASELINE_VERSION = 1, BASELINE_SIZE_LIMIT = 64 << 20 };

/* Zeroed, it accepts nothing. */
struct baseline {
	/* From each known finding's identity to its severity. */
	json_t *known;
	/* As they were written, after checking. */
	json_t *waivers;
};

/* Also takes the output of `podfence audit -o json`. Errors start with "NAME:LINE: ". */
int baseline_parse(struct baseline *baseline, const char *name, const char *text, size_t size);
void baseline_done(struct baseline *baseline);

/* Moves the findings that it accepts to `audit->accepted`. */
int baseline_apply(const struct baseline *baseline, int64_t now_ms, struct audit *audit);
/* Adds a sentence for each waiver that has run out. */
int baseline_list_expired(const struct baseline *baseline, int64_t now_ms, struct strings *sentences);
/* Writes a baseline with the old one's waivers and all findings that no waiver names, so that a waiver that
 * has run out does not turn into a known finding. */
int baseline_write(FILE *out, const struct baseline *old, const struct findings *findings);

/* For the parser: what tells a finding from others, as a new string; NULL when memory runs out. */
char *baseline_identity(const struct finding *finding);
