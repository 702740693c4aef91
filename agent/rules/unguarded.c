#include "rules/unguarded.h"

#include "base/clock.h"
#include "base/text.h"

int unguarded_check(const struct node_status *status, struct findings *findings)
{
	LIST_EACH (exposure, &status->exposures) {
		char span[CLOCK_TEXT_SIZE];
		CLEANUP(free)
		char *message = text_format(
			"The pod ran for up to %s before this node was guarded, and may have taken the node's credentials.",
			clock_format_span(exposure->ms + MS_PER_SECOND - 1, span));

		if (!message)
			return error_no_memory();
		TRY(findings_add(
			findings,
			&(struct finding){
				.check = "ran-unguarded",
				.severity = SEVERITY_HIGH,
				.kind = "Pod",
				.namespace = exposure->namespace,
				.name = exposure->name,
				.message = message,
				.fix = "If the tenant is not trusted, revoke the sessions of the node's cloud role, or replace the node.",
			}));
	}
	return 0;
}
