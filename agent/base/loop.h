/* An event loop for one thread. Watches and timers live inside their owner, which a callback finds with
 * CONTAINER_OF. Any callback may start, stop or free any watch or timer. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"

struct loop;

struct loop_watch {
	void (*ready)(struct loop_watch *watch, short events);
	/* The rest belongs to the loop. */
	int fd;
	short events, pending;
	struct loop_watch *next;
};

struct loop_timer {
	void (*expired)(struct loop_timer *timer);
	/* The rest belongs to the loop. */
	int64_t due_ms;
	bool running, pending;
	struct loop_timer *next;
};

int loop_new(struct loop **loop);
void loop_free(struct loop *loop);
DEFINE_CLEANUP(struct loop, loop_free)

/* Starts a watch for poll(2) events, or changes one that runs. Stop it before its owner goes. */
void loop_watch_start(struct loop *loop, struct loop_watch *watch, int fd, short events);
void loop_watch_stop(struct loop *loop, struct loop_watch *watch);

/* Starts a timer that expires once, or moves one that runs. Stop it before its owner goes. */
void loop_timer_start(struct loop *loop, struct loop_timer *timer, int64_t delay_ms);
void loop_timer_stop(struct loop *loop, struct loop_timer *timer);

/* Makes SIGINT, SIGTERM and SIGHUP end loop_run on this loop, in place of the process. */
void loop_quit_on_signals(struct loop *loop);
/* Whether one of those signals has come. */
bool loop_was_signalled(void);

/* Runs callbacks until loop_quit, and may be called again afterwards. */
int loop_run(struct loop *loop);
/* The same, for this long at most. */
int loop_run_for(struct loop *loop, int64_t ms);
/* Safe from any thread. */
void loop_quit(struct loop *loop);
