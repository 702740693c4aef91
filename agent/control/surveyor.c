#include "control/surveyor.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "control/surveyor_audit.h"
#include "report/prometheus.h"

enum { SERIES_LIMIT = 10000, LOADING_POLL_MS = 100, RETRY_MS = 5000, NICENESS = 10 };

struct surveyor {
	struct feature feature;
	struct surveyor_options options;
	pthread_t thread;
	bool started;
	atomic_bool leading, ending;

	/* The thread's, while it runs. */
	struct kube_client *client;
	char complaint[512];

	pthread_mutex_t lock;
	/* The latest audit's series; NULL before the first. */
	char *metrics;
	int64_t fresh_ms;
};

/* Lets the watches run. A change of leader ends it early. */
static void pause_for(struct surveyor *surveyor, int64_t delay_ms)
{
	loop_run_for(kube_client_loop(surveyor->client), delay_ms);
}

static void publish(struct surveyor *surveyor, char *metrics)
{
	pthread_mutex_lock(&surveyor->lock);
	free(TAKE_AND_SET(surveyor->metrics, metrics));
	surveyor->fresh_ms = clock_monotonic_ms();
	pthread_mutex_unlock(&surveyor->lock);
}

/* Logs it unless it is the last one again. */
static void complain(struct surveyor *surveyor, const char *kind, const char *reason)
{
	char text[sizeof(surveyor->complaint)];

	TEXT_COPY(text, reason);
	if (*text && !text_equal(text, surveyor->complaint))
		log_warn("the audit is incomplete", "kind", kind, "error", reason);
	TEXT_COPY(surveyor->complaint, text);
}

static int write_audit(FILE *out, const struct audit *audit, size_t errors)
{
	/* They come worst first. */
	struct findings shown = audit->findings;

	shown.count = MIN(shown.count, SERIES_LIMIT);
	metric_single(out, "podfence_audit_errors", "Kinds and objects that the latest audit could not read.",
		      errors);
	metric_single(out, "podfence_findings_accepted", "Findings that the baseline accepts.",
		      audit->accepted.count);
	metric_single(out, "podfence_findings_omitted",
		      "The least severe findings, past the limit of series.",
		      audit->findings.count - shown.count);
	return prometheus_write_findings(out, &shown);
}

static int audit_once(struct surveyor *surveyor, const struct workloads *workloads)
{
	CLEANUP_DONE(audit_done) struct audit audit = {0};
	CLEANUP_DONE(text_stream_done) struct text_stream stream = {0};
	size_t errors = 0;

	TRY(surveyor_audit(surveyor->client, workloads, surveyor->options.baseline, &surveyor->leading,
			   &audit));
	LIST_EACH (item, &audit.unexamined)
		if (item->is_error && errors++ == 0)
			complain(surveyor, item->kind, item->reason);
	if (errors == 0)
		complain(surveyor, NULL, "");
	TRY(text_stream_open(&stream));
	TRY(write_audit(stream.out, &audit, errors));
	TRY(text_stream_finish(&stream));
	publish(surveyor, TAKE(stream.text));
	return 0;
}

static int lead(struct surveyor *surveyor)
{
	CLEANUP(workloads_free) struct workloads *workloads = NULL;

	TRY(workloads_new(surveyor->client, &workloads));
	while (surveyor->leading) {
		if (workloads_are_loading(workloads)) {
			pause_for(surveyor, LOADING_POLL_MS);
			continue;
		}

		const int64_t began_ms = clock_monotonic_ms();
		const int result = audit_once(surveyor, workloads);
		const int64_t took_ms = clock_monotonic_ms() - began_ms,
			      interval_ms = surveyor->options.interval_ms;

		if (result < 0 && result != -EINTR)
			complain(surveyor, NULL, error_message());
		malloc_trim(0);
		/* However slow the cluster, it rests for as long as it works. */
		if (surveyor->leading)
			pause_for(surveyor, result < 0 ? MIN(RETRY_MS, interval_ms)
						       : MAX(interval_ms - took_ms, took_ms));
	}
	return 0;
}

static void *work(void *context)
{
	struct surveyor *surveyor = context;

	/* On Linux this is the thread's alone, so reviews go first. */
	setpriority(PRIO_PROCESS, 0, NICENESS);
	while (!surveyor->ending) {
		if (surveyor->leading && lead(surveyor) < 0)
			complain(surveyor, NULL, error_message());
		malloc_trim(0);
		if (!surveyor->ending)
			pause_for(surveyor, RETRY_MS);
	}
	return NULL;
}

static void on_leading(struct feature *feature, bool leading)
{
	struct surveyor *surveyor = CONTAINER_OF(feature, struct surveyor, feature);

	publish(surveyor, NULL);
	surveyor->leading = leading;
	loop_quit(kube_client_loop(surveyor->client));
}

static int write_metrics(const struct feature *feature, FILE *out)
{
	struct surveyor *surveyor = CONTAINER_OF(feature, struct surveyor, feature);

	if (!surveyor->leading)
		return 0;
	pthread_mutex_lock(&surveyor->lock);
	metric_single(
		out, "podfence_audit_overdue_seconds", "How long the next audit's result has been due.",
		(uint64_t)MAX(0, clock_monotonic_ms() - surveyor->fresh_ms - surveyor->options.interval_ms) /
			MS_PER_SECOND);
	fputs(surveyor->metrics ?: "", out);
	pthread_mutex_unlock(&surveyor->lock);
	return 0;
}

static void surveyor_free(struct feature *feature)
{
	struct surveyor *surveyor = CONTAINER_OF(feature, struct surveyor, feature);

	if (surveyor->started) {
		surveyor->ending = true;
		on_leading(feature, false);
		pthread_join(surveyor->thread, NULL);
	}
	kube_client_free(surveyor->client);
	free(surveyor->metrics);
	free(surveyor);
}

DEFINE_CLEANUP(struct feature, surveyor_free)

int surveyor_new(const struct surveyor_options *options, struct feature **result)
{
	static const struct feature_type type = {.name = "findings",
						 .leading = on_leading,
						 .write_metrics = write_metrics,
						 .free = surveyor_free};
	struct surveyor *surveyor = malloc(sizeof(*surveyor));
	struct kube_config *config;

	if (!surveyor)
		return error_no_memory();
	*surveyor = (struct surveyor){
		.feature.type = &type, .options = *options, .lock = PTHREAD_MUTEX_INITIALIZER};

	CLEANUP(surveyor_free) struct feature *feature = &surveyor->feature;

	TRY(kube_config_load(&options->cluster, &config));
	TRY(kube_client_new(NULL, config, &surveyor->client));
	/* jansson seeds its hash tables on first use, which two threads must not both be. */
	json_object_seed(0);
	if ((errno = pthread_create(&surveyor->thread, NULL, work, surveyor)))
		return error_errno("cannot start a thread");
	surveyor->started = true;
	*result = TAKE(feature);
	return 0;
}
