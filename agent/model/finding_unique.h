#pragma once

#include "model/finding.h"

/* Of each run of findings that `compare` calls equal, keeps the first. */
void findings_unique(struct findings *findings,
		     int (*compare)(const struct finding *a, const struct finding *b));
/* Releases one that was taken out of its list. */
void finding_release(const struct finding *finding);
