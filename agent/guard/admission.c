#include "guard/admission.h"

#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "base/loop.h"
#include "base/text.h"
#include "guard/pod_watch.h"

enum { STACK_SIZE = 512 * 1024 };

struct admission {
	const struct store *store;
	const char *cgroup_root;
	struct loop *loop;
	struct loop_watch events;
	pthread_t thread;
	bool running;

	/* Guards the rest. */
	pthread_mutex_t lock;
	struct roster *roster;
	struct pod_watch *watch;
	const struct policy *policy;
	struct programs programs;
	struct admission_state state;
	/* From the last scan; while it is set, each check scans again. */
	char failure[PROBLEM_SIZE];
};

DEFINE_CLEANUP(struct admission, admission_free)

static void cleanup_unlock(pthread_mutex_t *const *lock)
{
	pthread_mutex_unlock(*lock);
}

#define HOLD_LOCK(admission)                                                                                 \
	CLEANUP(unlock)                                                                                      \
	pthread_mutex_t *const held_ __attribute__((unused)) =                                               \
		(pthread_mutex_lock(&(admission)->lock), &(admission)->lock)

static bool is_disabled(const struct admission *admission)
{
	return admission->policy->mode == POLICY_DISABLED;
}

static void scan(struct admission *admission)
{
	static const struct kubepods_set none;
	const int status = pod_watch_scan(admission->watch, &admission->state.kubepods);

	TEXT_COPY(admission->failure, status < 0 ? error_message() : NULL);
	if (kubepods_keep_refuse(is_disabled(admission) ? &none : &admission->state.kubepods,
				 admission->store, &admission->programs) < 0)
		TEXT_COPY(admission->failure, error_message());
}

static void on_events(struct loop_watch *events, short ready)
{
	struct admission *admission = CONTAINER_OF(events, struct admission, events);
	HOLD_LOCK(admission);

	(void)ready;
	if (pod_watch_read(admission->watch))
		scan(admission);
}

static void *run(void *argument)
{
	const struct admission *admission = argument;

	while (loop_run(admission->loop) < 0) {
		log_error("cannot wait for pods", "error", error_message());
		sleep(1);
	}
	return NULL;
}

static int start_thread(struct admission *admission)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	errno = pthread_create(&admission->thread, &attributes, run, admission);
	admission->running = errno == 0;
	pthread_attr_destroy(&attributes);
	return admission->running ? 0 : error_errno("cannot start a thread");
}

int admission_new(const struct store *store, const struct maps *maps, const char *cgroup_root,
		  const char *pod_logs, struct admission **result)
{
	CLEANUP(admission_free) struct admission *admission = calloc(1, sizeof(*admission));

	if (!admission)
		return error_no_memory();
	*admission = (struct admission){.store = store,
					.cgroup_root = cgroup_root,
					.events.ready = on_events,
					.lock = PTHREAD_MUTEX_INITIALIZER};
	TRY(roster_new(store, maps, &admission->roster));
	TRY(pod_watch_new(cgroup_root, pod_logs, maps, admission->roster, &admission->watch));
	TRY(loop_new(&admission->loop));
	loop_watch_start(admission->loop, &admission->events, pod_watch_fd(admission->watch), POLLIN);
	TRY(start_thread(admission));
	*result = TAKE(admission);
	return 0;
}

void admission_free(struct admission *admission)
{
	if (!admission)
		return;
	if (admission->running) {
		loop_quit(admission->loop);
		pthread_join(admission->thread, NULL);
	}
	loop_free(admission->loop);
	pod_watch_free(admission->watch);
	roster_free(admission->roster);
	free(admission);
}

void admission_set_rules(struct admission *admission, const struct policy *policy,
			 const struct programs *programs)
{
	HOLD_LOCK(admission);

	admission->policy = policy;
	admission->programs = *programs;
	roster_set_rules(admission->roster, policy, programs->pass);
	scan(admission);
}

void admission_learn(struct admission *admission, const struct pod_facts *pod)
{
	HOLD_LOCK(admission);

	if (roster_learn(admission->roster, pod) < 0)
		TEXT_COPY(admission->failure, error_message());
}

/* A cgroup that is gone takes its links along, and that is no repair. */
static bool has_lost_refuse(const struct admission *admission)
{
	const struct kubepods_set *kubepods = &admission->state.kubepods;

	for (size_t i = 0; i < kubepods->count && !is_disabled(admission) && !admission->failure[0]; i++)
		if (!kubepods_has_refuse(&kubepods->items[i], admission->store) &&
		    access(kubepods->items[i].path, F_OK) == 0)
			return true;
	return false;
}

static void scan_and_count_repair(struct admission *admission, bool lost_refuse)
{
	scan(admission);
	if (lost_refuse && !admission->failure[0]) {
		admission->state.repairs++;
		log_warn("refuse was detached, and is attached again");
	}
}

int admission_check(struct admission *admission, struct admission_state *state)
{
	HOLD_LOCK(admission);
	const bool lost_refuse = has_lost_refuse(admission);

	if (lost_refuse || admission->failure[0])
		scan_and_count_repair(admission, lost_refuse);
	*state = admission->state;
	admission->state.repairs = 0;
	if (is_disabled(admission))
		return 0;
	if (admission->failure[0])
		return error_set(-EIO, "%s", admission->failure);
	if (!state->kubepods.count)
		return error_set(-ENOENT,
				 "there is no kubepods cgroup within two levels of %s. Start the kubelet, or "
				 "name the directory above kubepods with --cgroup-root",
				 admission->cgroup_root);
	return 0;
}

int admission_sweep(struct admission *admission, int64_t keep_ms)
{
	HOLD_LOCK(admission);

	scan_and_count_repair(admission, has_lost_refuse(admission));
	return roster_retire(admission->roster, keep_ms);
}
