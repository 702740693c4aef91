#include "model/denials.h"

#include "base/text.h"

void calls_add(struct calls *sum, const struct calls *more)
{
	const bool later = more->last_ms > sum->last_ms;

	sum->denied += more->denied;
	sum->would_deny += more->would_deny;
	sum->admitted += more->admitted;
	/* The fence knows no process, and must not blank the one that a refusal named. */
	if (more->process[0] && (later || !sum->process[0]))
		TEXT_COPY(sum->process, more->process);
	if (later) {
		sum->last_ms = more->last_ms;
		TEXT_COPY(sum->destination, more->destination);
	}
}

uint64_t calls_stopped(const struct calls *calls)
{
	return calls->denied + calls->would_deny;
}

const char *caller_workload(const struct pod_identity *identity)
{
	return identity->workload[0] ? identity->workload : identity->name;
}

size_t denials_count_outstanding(const struct denials *denials)
{
	size_t count = 0;

	LIST_EACH (caller, &denials->callers)
		count += caller->decision.verdict != VERDICT_EXEMPT;
	return count;
}

void denials_done(struct denials *denials)
{
	LIST_DONE(&denials->callers);
	free(TAKE(denials->rule_calls));
	node_gaps_done(&denials->gaps);
}
