#include "fleet/sweep.h"

#include <string.h>

static void note_failure(struct sweep *sweep, int status)
{
	if (status >= 0 || sweep->failure)
		return;
	sweep->failure = status;
	sweep->message = strdup(error_message());
}

/* From a timer, so that nodes that finish at once do not recurse. */
static void on_turn(struct loop_timer *timer)
{
	struct sweep *sweep = CONTAINER_OF(timer, struct sweep, timer);
	const size_t total = sweep->nodes->list.count;

	while (!sweep->failure && sweep->started < total &&
	       sweep->started - sweep->finished < sweep->pace.parallel)
		note_failure(sweep, sweep->start(sweep, &sweep->nodes->list.items[sweep->started++]));
	if (sweep->pace.progress)
		sweep->pace.progress(sweep->finished, total);
	if (sweep->failure || sweep->finished == total) {
		loop_timer_stop(sweep->loop, timer);
		loop_quit(sweep->loop);
	}
}

void sweep_finish(struct sweep *sweep, int status)
{
	note_failure(sweep, status);
	sweep->finished++;
	loop_timer_start(sweep->loop, &sweep->timer, 0);
}

int sweep_run(struct sweep *sweep, struct loop *loop, const struct fleet_nodes *nodes)
{
	int status = 0;

	sweep->loop = loop;
	sweep->nodes = nodes;
	sweep->timer.expired = on_turn;
	loop_timer_start(loop, &sweep->timer, 0);
	if (!loop_was_signalled())
		status = loop_run(loop);
	loop_timer_stop(loop, &sweep->timer);

	CLEANUP(free) char *message = TAKE(sweep->message);

	TRY(status);
	if (sweep->failure)
		return error_set(sweep->failure, "%s", message ?: "out of memory");
	return sweep->finished == nodes->list.count ? 0 : error_set(-EINTR, "interrupted");
}
