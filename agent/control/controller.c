#include "control/controller.h"

#include <string.h>

#include "base/log.h"
#include "control/reception.h"
#include "report/prometheus.h"

enum { IDLE_POLL_MS = 50 };

struct pages {
	struct http_handler handler;
	const struct controller *controller;
	struct http_server *server;
};

struct controller {
	struct controller_options options;
	struct feature_context context;
	char *address;
	struct lease *lease;
	struct lease_listener listener;
	bool leading;
	struct keeper keeper;
	struct reception *reception;
	struct pages public, private;
	struct LIST_OF(struct feature *) features;
	struct loop_timer drain;
	bool was_idle;
};

static const char *features_unready(const struct controller *controller)
{
	const char *reason = NULL;

	LIST_EACH (feature, &controller->features)
		if (!reason && (*feature)->type->unready)
			reason = (*feature)->type->unready(*feature);
	return reason;
}

static const char *unready(const struct controller *controller)
{
	const bool certified = controller->keeper.identity.slots[IDENTITY_CURRENT].certificate;

	return features_unready(controller)
		       ?: certified ? NULL
				    : "the Secret " CONTROLLER_NAME " has no certificate yet";
}

static bool is_fit(struct lease_listener *listener)
{
	return !features_unready(CONTAINER_OF(listener, struct controller, listener));
}

static void on_lease(struct lease_listener *listener)
{
	struct controller *controller = CONTAINER_OF(listener, struct controller, listener);
	const bool leading = lease_is_held(controller->lease);

	reception_leader_changed(controller->reception);
	if (TAKE_AND_SET(controller->leading, leading) == leading)
		return;
	if (leading)
		keeper_leading(&controller->keeper);
	LIST_EACH (feature, &controller->features)
		if ((*feature)->type->leading)
			(*feature)->type->leading(*feature, leading);
}

static int write_metrics(const struct controller *controller, FILE *out)
{
	prometheus_write_build_info(out);
	metric_single(out, "podfence_controller_leader", "1 on the replica that holds the Lease.",
		      lease_is_held(controller->lease));
	metric_single(out, "podfence_controller_ready", "1 when this replica can answer reviews.",
		      !unready(controller));
	metric_single(out, "podfence_webhooks_current",
		      "1 when the webhook configurations trust the certificate.",
		      keeper_is_published(&controller->keeper));
	reception_write_metrics(controller->reception, out);
	LIST_EACH (feature, &controller->features)
		if ((*feature)->type->write_metrics)
			TRY((*feature)->type->write_metrics(*feature, out));
	return 0;
}

static int serve_page(struct http_handler *handler, struct http_exchange *exchange)
{
	const struct controller *controller = CONTAINER_OF(handler, struct pages, handler)->controller;
	const bool asks_readiness = text_equal(exchange->path, "/readyz");

	if (asks_readiness || text_equal(exchange->path, "/healthz")) {
		const char *problem = asks_readiness ? unready(controller) : NULL;

		exchange->status = problem ? HTTP_UNAVAILABLE : HTTP_OK;
		fprintf(exchange->body.out, "%s\n", problem ?: "ok");
	} else if (!text_equal(exchange->path, "/metrics")) {
		exchange->status = HTTP_NOT_FOUND;
		fputs("the pages are /healthz, /readyz and /metrics\n", exchange->body.out);
	} else if (http_exchange_authorize(exchange, controller->options.metrics_token_file)) {
		exchange->content_type = PROMETHEUS_CONTENT_TYPE;
		return write_metrics(controller, exchange->body.out);
	}
	return 0;
}

static int open_pages(const struct controller *controller, struct pages *pages, int fd)
{
	*pages = (struct pages){.handler.handle = serve_page, .controller = controller};
	return http_server_new(controller->context.loop, TRY(fd), &pages->handler, &pages->server);
}

static int open_servers(struct controller *controller)
{
	const struct controller_options *options = &controller->options;

	TRY(reception_new(&controller->keeper, &controller->reception));

	const int fd = TRY(http_listen_tcp(options->webhook_address));

	TRY(http_server_new_tls(controller->context.loop, fd, reception_gate(controller->reception),
				&controller->keeper.server));
	if (options->metrics_address)
		TRY(open_pages(controller, &controller->public, http_listen_tcp(options->metrics_address)));
	if (options->health_socket)
		TRY(open_pages(controller, &controller->private, http_listen_unix(options->health_socket)));
	return 0;
}

int controller_new(const struct controller_options *options, struct controller **result)
{
	CLEANUP(controller_free) struct controller *controller = malloc(sizeof(*controller));

	if (!controller)
		return error_no_memory();
	*controller = (struct controller){
		.options = *options,
		.context = {.loop = kube_client_loop(options->client),
			    .client = options->client,
			    .namespace = kube_client_config(options->client)->namespace,
			    .replica = options->replica},
		.listener = {on_lease, is_fit},
		.keeper = {.context = &controller->context,
			   .host = options->service_host,
			   .rotate_after_ms = options->rotate_after_ms},
	};
	TRY(open_servers(controller));
	TRY(keeper_start(&controller->keeper));
	controller->address = text_format(strchr(options->replica_host, ':') ? "[%s]%s" : "%s%s",
					  options->replica_host, strrchr(options->webhook_address, ':'));
	if (!controller->address)
		return error_no_memory();
	TRY(lease_new(&(struct lease_options){options->client, controller->context.namespace,
					      options->replica, controller->address, options->lease_ms,
					      &controller->keeper.secret, &controller->listener},
		      &controller->lease));
	controller->context.lease = controller->lease;
	*result = TAKE(controller);
	return 0;
}

void controller_free(struct controller *controller)
{
	if (!controller)
		return;
	LIST_EACH (feature, &controller->features)
		(*feature)->type->free(*feature);
	LIST_DONE(&controller->features);
	reception_free(controller->reception);
	http_server_free(controller->keeper.server);
	http_server_free(controller->public.server);
	http_server_free(controller->private.server);
	loop_timer_stop(controller->context.loop, &controller->drain);
	lease_free(controller->lease);
	keeper_done(&controller->keeper);
	free(controller->address);
	free(controller);
}

const struct feature_context *controller_context(const struct controller *controller)
{
	return &controller->context;
}

int controller_add(struct controller *controller, struct feature *feature)
{
	struct feature **slot = LIST_ADD(&controller->features);

	if (!slot) {
		feature->type->free(feature);
		return error_no_memory();
	}
	*slot = feature;
	log_info("feature is on", "feature", feature->type->name);
	if (!feature->type->webhooks)
		return 0;
	TRY(reception_add(controller->reception, feature));
	return keeper_add(&controller->keeper, feature->type);
}

/* An answer that has just been given is on the wire one poll later. */
static void on_drained(struct loop_timer *timer)
{
	struct controller *controller = CONTAINER_OF(timer, struct controller, drain);

	if (TAKE_AND_SET(controller->was_idle, reception_is_idle(controller->reception)) &&
	    controller->was_idle)
		loop_quit(controller->context.loop);
	else
		loop_timer_start(controller->context.loop, timer, IDLE_POLL_MS);
}

int controller_run(struct controller *controller)
{
	struct loop *loop = controller->context.loop;

	loop_quit_on_signals(loop);
	log_info("started", "version", PODFENCE_VERSION, "replica", controller->options.replica);
	TRY(loop_run(loop));
	log_info("stopping");
	lease_resign(controller->lease);
	http_server_drain(controller->keeper.server);
	controller->drain.expired = on_drained;
	loop_timer_start(loop, &controller->drain, controller->options.drain_ms);
	return loop_run(loop);
}
