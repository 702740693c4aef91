#include "guard/reports.h"

#include <bpf/libbpf.h>

#include "base/error.h"
#include "guard/ledger.h"

struct reports {
	struct loop *loop;
	const struct maps *maps;
	struct denial_listener *listener;
	struct ring_buffer *ring;
	struct loop_watch watch;
};

static int on_report(void *context, void *data, size_t size)
{
	const struct reports *reports = context;
	const struct pf_report *report = data;
	struct owner_record owner;
	struct pod_record pod = {0};

	(void)size;
	if (MAPS_GET(reports->maps, MAP_OWNERS, &report->source, &owner))
		MAPS_GET(reports->maps, MAP_PODS, &owner.uid, &pod);
	reports->listener->denied(reports->listener,
				  &(struct denial){pod.identity, attempt_from_kernel(&report->attempt),
						   report->layer, report->outcome, report->source.ifindex});
	return 0;
}

static void on_ready(struct loop_watch *watch, short events)
{
	(void)events;
	ring_buffer__consume(CONTAINER_OF(watch, struct reports, watch)->ring);
}

int reports_new(struct loop *loop, const struct maps *maps, struct denial_listener *listener,
		struct reports **result)
{
	CLEANUP(free) struct reports *reports = calloc(1, sizeof(*reports));

	if (!reports)
		return error_no_memory();
	*reports =
		(struct reports){.loop = loop, .maps = maps, .listener = listener, .watch.ready = on_ready};
	reports->ring = ring_buffer__new(maps->at[MAP_REPORTS].fd, on_report, reports, NULL);
	if (!reports->ring)
		return error_errno("cannot read the reports of denials");
	loop_watch_start(loop, &reports->watch, maps->at[MAP_REPORTS].fd, POLLIN);
	*result = TAKE(reports);
	return 0;
}

void reports_free(struct reports *reports)
{
	if (!reports)
		return;
	loop_watch_stop(reports->loop, &reports->watch);
	ring_buffer__free(reports->ring);
	free(reports);
}
