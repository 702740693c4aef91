#include "base/loop.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/pipe.h"

struct loop {
	struct loop_watch *watches;
	struct loop_timer *timers;
	struct LIST_OF(struct pollfd) polled;
	int quit_pipe[2];
	struct loop_watch quit_watch;
	bool quitting;
};

static atomic_int signal_pipe = -1;
static atomic_bool signalled;

static void on_quit(struct loop_watch *watch, short events)
{
	struct loop *loop = CONTAINER_OF(watch, struct loop, quit_watch);
	char bytes[64];

	(void)events;
	loop->quitting = read(watch->fd, bytes, sizeof(bytes)) > 0;
}

int loop_new(struct loop **result)
{
	CLEANUP(free) struct loop *loop = calloc(1, sizeof(*loop));

	if (!loop)
		return error_no_memory();
	TRY(pipe_open(loop->quit_pipe, O_NONBLOCK));
	loop->quit_watch.ready = on_quit;
	loop_watch_start(loop, &loop->quit_watch, loop->quit_pipe[0], POLLIN);
	*result = TAKE(loop);
	return 0;
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	if (signal_pipe == loop->quit_pipe[1])
		signal_pipe = -1;
	close(loop->quit_pipe[0]);
	close(loop->quit_pipe[1]);
	LIST_DONE(&loop->polled);
	free(loop);
}

void loop_watch_start(struct loop *loop, struct loop_watch *watch, int fd, short events)
{
	loop_watch_stop(loop, watch);
	watch->fd = fd;
	watch->events = events;
	watch->next = loop->watches;
	loop->watches = watch;
}

void loop_watch_stop(struct loop *loop, struct loop_watch *watch)
{
	struct loop_watch **link = &loop->watches;

	while (*link && *link != watch)
		link = &(*link)->next;
	if (*link)
		*link = watch->next;
	watch->pending = 0;
}

void loop_timer_start(struct loop *loop, struct loop_timer *timer, int64_t delay_ms)
{
	struct loop_timer **link = &loop->timers;

	loop_timer_stop(loop, timer);
	timer->due_ms = clock_monotonic_ms() + delay_ms;
	while (*link && (*link)->due_ms <= timer->due_ms)
		link = &(*link)->next;
	timer->next = *link;
	timer->running = true;
	*link = timer;
}

void loop_timer_stop(struct loop *loop, struct loop_timer *timer)
{
	struct loop_timer **link = &loop->timers;

	if (!timer->running)
		return;
	while (*link != timer)
		link = &(*link)->next;
	*link = timer->next;
	timer->running = timer->pending = false;
}

static void wake(int fd)
{
	const int saved = errno;

	/* A full pipe already holds a request to quit. */
	if (fd >= 0 && write(fd, "", 1) < 0)
		errno = saved;
}

void loop_quit(struct loop *loop)
{
	wake(loop->quit_pipe[1]);
}

static void on_signal(int number)
{
	(void)number;
	signalled = true;
	wake(signal_pipe);
}

void loop_quit_on_signals(struct loop *loop)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};

	signal_pipe = loop->quit_pipe[1];
	EACH (number, numbers)
		sigaction(*number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
			  NULL);
}

bool loop_was_signalled(void)
{
	return signalled;
}

static int poll_timeout(const struct loop *loop)
{
	if (!loop->timers)
		return -1;

	const int64_t left = loop->timers->due_ms - clock_monotonic_ms();

	return left < 0 ? 0 : (int)(left < INT_MAX ? left : INT_MAX);
}

static int wait_for_events(struct loop *loop)
{
	loop->polled.count = 0;
	for (const struct loop_watch *watch = loop->watches; watch; watch = watch->next) {
		struct pollfd *entry = LIST_ADD(&loop->polled);

		if (!entry)
			return error_no_memory();
		*entry = (struct pollfd){.fd = watch->fd, .events = watch->events};
	}
	if (poll(loop->polled.items, (nfds_t)loop->polled.count, poll_timeout(loop)) < 0 && errno != EINTR)
		return error_errno("poll");

	const struct pollfd *entry = loop->polled.items;
	const int64_t now = clock_monotonic_ms();

	for (struct loop_watch *watch = loop->watches; watch; watch = watch->next)
		watch->pending = entry++->revents;
	for (struct loop_timer *timer = loop->timers; timer && timer->due_ms <= now; timer = timer->next)
		timer->pending = true;
	return 0;
}

/* Searches from the start each time, since a callback may have changed the lists. */
static bool dispatch_one(struct loop *loop)
{
	for (struct loop_watch *watch = loop->watches; watch; watch = watch->next) {
		if (watch->pending) {
			watch->ready(watch, TAKE_AND_SET(watch->pending, 0));
			return true;
		}
	}
	if (loop->timers && loop->timers->pending) {
		struct loop_timer *timer = loop->timers;

		loop_timer_stop(loop, timer);
		timer->expired(timer);
		return true;
	}
	return false;
}

int loop_run(struct loop *loop)
{
	for (loop->quitting = false; !loop->quitting;) {
		TRY(wait_for_events(loop));
		while (dispatch_one(loop))
			;
	}
	return 0;
}

struct alarm {
	struct loop_timer timer;
	struct loop *loop;
};

static void on_alarm(struct loop_timer *timer)
{
	loop_quit(CONTAINER_OF(timer, struct alarm, timer)->loop);
}

int loop_run_for(struct loop *loop, int64_t ms)
{
	struct alarm alarm = {.timer.expired = on_alarm, .loop = loop};

	loop_timer_start(loop, &alarm.timer, ms);

	const int result = loop_run(loop);

	loop_timer_stop(loop, &alarm.timer);
	return result;
}
