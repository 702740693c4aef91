#include "node/pages.h"

#include "guard/inspect.h"
#include "report/node_report.h"
#include "report/prometheus.h"
#include "rules/unguarded.h"

struct snapshot {
	struct node_status status;
	struct findings findings;
	size_t omitted;
};

static void snapshot_done(struct snapshot *snapshot)
{
	node_status_done(&snapshot->status);
	findings_done(&snapshot->findings);
}

static int take_snapshot(const struct pages_source *source, struct snapshot *snapshot)
{
	TRY(inspect_status(seat_store(source->seat), &snapshot->status));
	TRY(unguarded_check(&snapshot->status, &snapshot->findings));
	if (source->cluster)
		TRY(cluster_findings(source->cluster, snapshot->status.policy, &snapshot->findings,
				     &snapshot->omitted));
	return 0;
}

static int serve_health(const struct pages_source *source, struct http_exchange *exchange)
{
	(void)source;
	fputs("ok\n", exchange->body.out);
	return 0;
}

static int serve_readiness(const struct pages_source *source, struct http_exchange *exchange)
{
	char problem[PROBLEM_SIZE];

	seat_problem(source->seat, problem);
	exchange->status = problem[0] ? HTTP_UNAVAILABLE : HTTP_OK;
	fprintf(exchange->body.out, "%s\n", problem[0] ? problem : "ok");
	return 0;
}

static void write_api_metrics(FILE *out, const struct cluster *cluster)
{
	metric_single(out, "podfence_cross_checks_enabled", "1 when the agent has an API server to ask.",
		      cluster != NULL);
	if (!cluster)
		return;

	const struct cluster_sync sync = cluster_sync_state(cluster);
	struct metric metric =
		metric_begin(out, "podfence_api_synced", "1 while the watch of a resource is up to date.");

	EACH (watch, sync.resources)
		METRIC_SAMPLE(metric, watch->synced, "resource", watch->resource);
	metric = metric_begin(out, "podfence_api_errors_total", "Lists and watches that failed.");
	EACH (watch, sync.resources)
		METRIC_SAMPLE(metric, watch->errors, "resource", watch->resource);
}

static int serve_metrics(const struct pages_source *source, struct http_exchange *exchange)
{
	CLEANUP_DONE(snapshot_done) struct snapshot snapshot = {0};
	FILE *out = exchange->body.out;

	TRY(take_snapshot(source, &snapshot));
	exchange->content_type = PROMETHEUS_CONTENT_TYPE;
	prometheus_write_build_info(out);
	node_report_metrics(out, &snapshot.status);
	write_api_metrics(out, source->cluster);
	metric_single(out, "podfence_findings_omitted",
		      "Findings left out, about namespaces with no pod on this node.", snapshot.omitted);
	return prometheus_write_findings(out, &snapshot.findings);
}

static int serve_status(const struct pages_source *source, struct http_exchange *exchange)
{
	CLEANUP_DONE(snapshot_done) struct snapshot snapshot = {0};

	TRY(take_snapshot(source, &snapshot));
	findings_sort(&snapshot.findings);

	CLEANUP(json_decref) json_t *document = node_report_json(&snapshot.status, &snapshot.findings);

	exchange->content_type = "application/json";
	return json_dumpf(document, exchange->body.out, JSON_COMPACT) < 0 ? error_no_memory() : 0;
}

static int handle(struct http_handler *handler, struct http_exchange *exchange)
{
	static const struct {
		const char *path;
		int (*serve)(const struct pages_source *source, struct http_exchange *exchange);
		bool names_tenants;
	} routes[] = {
		{"/healthz", serve_health, false},
		{"/readyz", serve_readiness, false},
		{"/metrics", serve_metrics, true},
		{"/status", serve_status, true},
	};
	const struct pages *pages = CONTAINER_OF(handler, struct pages, handler);

	if (!text_equal(exchange->method, "GET") && !text_equal(exchange->method, "HEAD")) {
		exchange->status = HTTP_METHOD_NOT_ALLOWED;
		return 0;
	}
	EACH (route, routes)
		if (text_equal(exchange->path, route->path))
			return !route->names_tenants || http_exchange_authorize(exchange, pages->token_file)
				       ? route->serve(pages->source, exchange)
				       : 0;
	exchange->status = HTTP_NOT_FOUND;
	fputs("the pages are /healthz, /readyz, /metrics and /status\n", exchange->body.out);
	return 0;
}

struct pages pages_make(const struct pages_source *source, const char *token_file)
{
	return (struct pages){{handle}, source, token_file};
}
