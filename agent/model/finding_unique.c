#include "model/finding_unique.h"

/* A finding's text is one block, which starts at its chain. */
void finding_release(const struct finding *finding)
{
	free((struct finding_step *)finding->chain);
}

void findings_unique(struct findings *findings,
		     int (*compare)(const struct finding *a, const struct finding *b))
{
	size_t kept = 0;

	LIST_EACH (finding, findings) {
		if (kept && compare(&findings->items[kept - 1], finding) == 0)
			finding_release(finding);
		else
			findings->items[kept++] = *finding;
	}
	findings->count = kept;
}
