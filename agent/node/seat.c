#include "node/seat.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "guard/inspect.h"

enum {
	/* A pod starts at least 158 ms after its cgroup appears, and the successor must know of it by then.
	 */
	WAITING_MS = 40,
	ACTING_MS = 250,
};

struct seat {
	struct loop *loop;
	const struct seat_options *options;
	struct seat_listener *listener;
	struct store store;
	struct guard *guard;
	struct loop_timer timer;
	/* A boot unit's own program. */
	int program_fd;
	int failure;
	char failure_message[PROBLEM_SIZE];
};

DEFINE_CLEANUP(struct seat, seat_free)

static void step_down(struct seat *seat)
{
	if (seat->guard)
		seat->listener->guard_changed(seat->listener, NULL);
	guard_free(TAKE(seat->guard));
	store_unlock(&seat->store);
}

static int try_to_act(struct seat *seat)
{
	const struct seat_options *options = seat->options;

	TRY(options->guard.standby ? store_stand_by(&seat->store) : store_claim(&seat->store));
	if (options->guard.standby && store_is_claimed(&seat->store))
		return 0;

	const bool locked = TRY(store_try_lock(&seat->store));

	if (!options->replace_newer_state)
		TRY(store_refuse_newer(&seat->store));
	if (!locked)
		return 0;
	TRY(guard_start(seat->loop, &seat->store, &options->guard, &seat->listener->denials, &seat->guard));
	seat->listener->guard_changed(seat->listener, seat->guard);
	return 0;
}

/* Nothing that runs in a pod can stop a unit, so a unit stops when its files are taken away. */
static bool was_uninstalled(const struct seat *seat)
{
	struct stat program;

	return fstat(seat->program_fd, &program) == 0 && program.st_nlink == 0;
}

static int step(struct seat *seat)
{
	if (was_uninstalled(seat)) {
		log_info("the program was removed or replaced");
		loop_quit(seat->loop);
		return 0;
	}
	if (seat->guard && seat->options->guard.standby && store_is_claimed(&seat->store)) {
		log_info("another agent takes over");
		step_down(seat);
	} else if (seat->guard && !store_is_intact(&seat->store)) {
		log_warn("the pins were removed, and are made anew");
		step_down(seat);
	}
	if (!seat->guard)
		TRY(try_to_act(seat));
	loop_timer_start(seat->loop, &seat->timer, seat->guard ? ACTING_MS : WAITING_MS);
	return 0;
}

static void on_timer(struct loop_timer *timer)
{
	struct seat *seat = CONTAINER_OF(timer, struct seat, timer);

	seat->failure = step(seat);
	if (seat->failure < 0) {
		TEXT_COPY(seat->failure_message, error_message());
		loop_quit(seat->loop);
	}
}

int seat_new(struct loop *loop, const struct seat_options *options, struct seat_listener *listener,
	     struct seat **result)
{
	CLEANUP(seat_free) struct seat *seat = calloc(1, sizeof(*seat));

	if (!seat)
		return error_no_memory();
	*seat = (struct seat){
		.loop = loop,
		.options = options,
		.listener = listener,
		.store = STORE_CLOSED,
		.timer.expired = on_timer,
		.program_fd = options->guard.standby ? open("/proc/self/exe", O_PATH | O_CLOEXEC) : -1,
	};
	TRY(store_open(&seat->store, options->bpffs));
	/* A successor that cannot load its programs must fail before it asks anyone to make way. */
	if (store_is_locked_by_another(&seat->store)) {
		TRY(guard_rehearse());
		log_info("another agent holds the guard, so this one stands by");
	}
	TRY(step(seat));
	*result = TAKE(seat);
	return 0;
}

void seat_free(struct seat *seat)
{
	if (!seat)
		return;
	loop_timer_stop(seat->loop, &seat->timer);
	step_down(seat);
	store_done(&seat->store);
	cleanup_close(&seat->program_fd);
	free(seat);
}

int seat_failure(const struct seat *seat)
{
	return seat->failure < 0 ? error_set(seat->failure, "%s", seat->failure_message) : 0;
}

const struct store *seat_store(const struct seat *seat)
{
	return &seat->store;
}

void seat_problem(const struct seat *seat, char problem[PROBLEM_SIZE])
{
	if (seat->guard)
		text_copy(problem, PROBLEM_SIZE, guard_problem(seat->guard));
	else
		inspect_problem(&seat->store, problem);
}
