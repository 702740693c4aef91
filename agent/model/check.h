/* The catalogue of checks. Each has a section of the same name in docs/checks.md. */
#pragma once

#include "model/finding.h"

struct check {
	const char *name, *description;
	/* The usual one: a finding carries its own. */
	enum severity severity;
	/* One object can have several of its findings, which their messages tell apart. */
	bool repeats;
};

/* Ended by one without a name. */
extern const struct check checks[];

const struct check *check_find(const char *name);
