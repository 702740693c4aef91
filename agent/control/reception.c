#include "control/reception.h"

#include <sys/param.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/relay.h"
#include "control/review_wire.h"
#include "control/voucher.h"
#include "report/prometheus.h"

#define RELAYED_HEADER "X-Podfence-Relayed"

enum {
	RETRY_MS = 50,
	DEFAULT_TIMEOUT_SECONDS = 10,
	LONGEST_TIMEOUT_SECONDS = 30,
	/* The API server rounds its time limit up to a second, and our own answer must beat it. */
	TIMEOUT_MARGIN_MS = 1500,
	LEAST_PATIENCE_MS = 500,
	LOG_LINES_PER_SECOND = 50,
};

enum outcome { OUTCOME_ALLOWED, OUTCOME_DENIED, OUTCOME_MALFORMED, OUTCOME_RELAYED, OUTCOME_COUNT };

struct route {
	struct feature *feature;
	const struct webhook *webhook;
	uint64_t outcomes[OUTCOME_COUNT];
};

struct ticket {
	struct review_wire wire;
	struct reception *reception;
	struct route *route;
	struct http_exchange *exchange;
	TAILQ_ENTRY(ticket) link;
	/* With its feature; otherwise it is waiting for a leader, or for the leader's answer. */
	bool delivered, deferred;
	/* Only where the webhook needs a voucher, or is the one that brings them. */
	struct voucher voucher;
	struct kube_call call;
	int64_t deadline_ms;
};

struct reception {
	struct http_gate gate;
	const struct keeper *keeper;
	struct LIST_OF(struct route) routes;
	TAILQ_HEAD(, ticket) tickets;
	struct relay relay;
	struct vouchers vouchers;
	struct loop_timer retry;
	uint64_t strangers, suppressed;
	int64_t log_second;
	int log_lines;
};

static bool may_log(struct reception *reception)
{
	const int64_t second = clock_monotonic_ms() / MS_PER_SECOND;

	if (TAKE_AND_SET(reception->log_second, second) != second)
		reception->log_lines = 0;
	reception->suppressed += ++reception->log_lines > LOG_LINES_PER_SECOND;
	return reception->log_lines <= LOG_LINES_PER_SECOND;
}

static void log_review(const struct ticket *ticket, const char *message, const char *reason)
{
	const struct review *review = &ticket->wire.review;

	if (may_log(ticket->reception))
		log_warn(message, "webhook", ticket->route->webhook->name, "operation",
			 review_operation_name(review->operation), "resource", review->resource, "namespace",
			 review->namespace, "name", review->name, "user", review->user, "dry_run",
			 review->dry_run ? "true" : NULL, "reason", reason);
}

static void ticket_free(struct ticket *ticket)
{
	TAILQ_REMOVE(&ticket->reception->tickets, ticket, link);
	kube_call_cancel(&ticket->call);
	review_wire_done(&ticket->wire);
	free(ticket);
}

static void close_ticket(struct ticket *ticket, enum outcome outcome, int result)
{
	ticket->route->outcomes[outcome]++;
	http_exchange_finish(ticket->exchange, result);
	ticket_free(ticket);
}

static void answer(struct ticket *ticket, enum outcome outcome)
{
	LIST_EACH (warning, &ticket->wire.warnings)
		log_review(ticket, "warned", *warning);
	if (ticket->wire.refusal)
		log_review(ticket, "refused", ticket->wire.reason);
	close_ticket(ticket, outcome, review_wire_write(&ticket->wire, ticket->exchange->body.out));
}

static struct ticket *ticket_of(struct review *review)
{
	return CONTAINER_OF(review, struct ticket, wire.review);
}

void review_defer(struct review *review)
{
	ticket_of(review)->deferred = true;
}

void review_finish(struct review *review, int result)
{
	struct ticket *ticket = ticket_of(review);

	if (result < 0)
		review_deny(review, "%s", error_message());
	/* Within the webhook's own function, `deliver` still needs the ticket, and answers for it. */
	if (ticket->delivered)
		answer(ticket, ticket->wire.refusal ? OUTCOME_DENIED : OUTCOME_ALLOWED);
	else
		ticket->deferred = false;
}

static void deliver(struct ticket *ticket)
{
	const struct webhook *webhook = ticket->route->webhook;
	const int result =
		webhook->review ? webhook->review(ticket->route->feature, &ticket->wire.review) : 0;

	ticket->delivered = true;
	if (!ticket->deferred)
		review_finish(&ticket->wire.review, result);
}

static void retry_within(struct reception *reception, int64_t delay_ms)
{
	if (delay_ms == 0 || !reception->retry.running)
		loop_timer_start(reception->keeper->context->loop, &reception->retry, delay_ms);
}

static void on_relayed(struct kube_call *call, int result, struct kube_response *response)
{
	struct ticket *ticket = CONTAINER_OF(call, struct ticket, call);

	if (result < 0) {
		retry_within(ticket->reception, RETRY_MS);
		return;
	}
	/* Its twin may have come to the leader too soon. */
	if (!ticket->route->webhook->review)
		retry_within(ticket->reception, 0);
	fwrite(response->body, 1, response->size, ticket->exchange->body.out);
	close_ticket(ticket, OUTCOME_RELAYED, 0);
}

static int relay(struct ticket *ticket, int64_t timeout_ms)
{
	struct reception *reception = ticket->reception;

	if (!reception->relay.client || relay_is_stale(&reception->relay))
		return -EAGAIN;
	ticket->call.done = on_relayed;
	return kube_call_start(
		reception->relay.client, &ticket->call,
		&(struct kube_request){.method = "POST",
				       .path = ticket->exchange->path,
				       .body = ticket->exchange->upload.text,
				       .body_size = ticket->exchange->upload.size,
				       .headers = (const char *const[]){RELAYED_HEADER ": 1", NULL},
				       .timeout_ms = timeout_ms,
				       .no_retry = true});
}

/* Why this replica cannot decide the review now, or NULL. */
static const char *find_obstacle(const struct ticket *ticket)
{
	const struct feature *feature = ticket->route->feature;
	const struct webhook *webhook = ticket->route->webhook;
	const struct lease *lease = ticket->reception->keeper->context->lease;

	if (!webhook->leader_only)
		return feature->type->unready ? feature->type->unready(feature) : NULL;
	if (!lease_is_held(lease))
		return lease_holder(lease) ? "its controller's leader has not taken the review"
					   : "its controller has no leader";
	if (webhook->needs_voucher &&
	    !vouchers_contain(&ticket->reception->vouchers, &ticket->voucher, clock_monotonic_ms()))
		return "the API server has not vouched for the review";
	return NULL;
}

static void dispatch(struct ticket *ticket)
{
	const char *obstacle = find_obstacle(ticket);
	const int64_t left_ms = ticket->deadline_ms - clock_monotonic_ms();

	if (!obstacle) {
		deliver(ticket);
	} else if (http_exchange_header(ticket->exchange, RELAYED_HEADER)) {
		/* Its sender tries again, so that none goes round in a circle, or keeps its twin in the
		 * queue. */
		http_exchange_finish(ticket->exchange, error_set(-EAGAIN, "%s", obstacle));
		ticket_free(ticket);
	} else if (left_ms <= 0) {
		review_deny_for_now(&ticket->wire.review, "podfence cannot decide yet: %s; try again",
				    obstacle);
		answer(ticket, OUTCOME_DENIED);
	} else if (!ticket->route->webhook->leader_only || relay(ticket, left_ms) < 0) {
		retry_within(ticket->reception, RETRY_MS);
	}
}

static void on_retry(struct loop_timer *timer)
{
	struct reception *reception = CONTAINER_OF(timer, struct reception, retry);
	struct LIST_OF(struct ticket *) waiting = {0};
	struct ticket *ticket, **slot;

	if (relay_is_stale(&reception->relay)) {
		TAILQ_FOREACH(ticket, &reception->tickets, link)
		kube_call_cancel(&ticket->call);
		if (relay_renew(&reception->relay) < 0 && may_log(reception))
			log_warn("cannot reach the leader", "error", error_message());
	}
	/* Delivering one review may finish others, but none of these. */
	TAILQ_FOREACH(ticket, &reception->tickets, link)
	{
		if (ticket->delivered || ticket->call.transfer)
			continue;
		if ((slot = LIST_ADD(&waiting)))
			*slot = ticket;
		else
			retry_within(reception, RETRY_MS);
	}
	LIST_EACH (each, &waiting)
		dispatch(*each);
	LIST_DONE(&waiting);
}

static struct route *find_route(const struct reception *reception, const char *path)
{
	LIST_EACH (route, &reception->routes)
		if (*path == '/' && *(text_after(path + 1, route->webhook->name) ?: "") == '/')
			return route;
	return NULL;
}

static void admit(struct http_gate *gate, struct http_exchange *exchange)
{
	struct reception *reception = CONTAINER_OF(gate, struct reception, gate);
	const struct route *route = find_route(reception, exchange->path);

	exchange->trusted =
		route && identity_accepts(&reception->keeper->identity, route->webhook->name, exchange->path);
	exchange->upload_limit = REVIEW_SIZE_LIMIT;
	reception->strangers += !exchange->trusted;
	if (!exchange->trusted)
		exchange->status = HTTP_NOT_FOUND;
	else if (!text_equal(exchange->method, "POST"))
		exchange->status = HTTP_METHOD_NOT_ALLOWED;
}

static int64_t patience_ms(const struct http_exchange *exchange)
{
	const long seconds = strtol(http_exchange_argument(exchange, "timeout") ?: "", NULL, 10);
	const int64_t limit_ms =
		(seconds > 0 ? MIN(seconds, LONGEST_TIMEOUT_SECONDS) : DEFAULT_TIMEOUT_SECONDS) *
		MS_PER_SECOND;

	return MAX(LEAST_PATIENCE_MS, limit_ms - TIMEOUT_MARGIN_MS);
}

static void refuse_malformed(struct ticket *ticket, int error)
{
	struct http_exchange *exchange = ticket->exchange;

	if (*ticket->wire.uid) {
		review_deny(&ticket->wire.review, "%s", error_message());
		answer(ticket, OUTCOME_MALFORMED);
		return;
	}
	exchange->status = error == -EFBIG ? HTTP_TOO_LARGE : HTTP_BAD_REQUEST;
	exchange->content_type = "text/plain";
	fprintf(exchange->body.out, "%s\n", error_message());
	log_review(ticket, "refused", error_message());
	close_ticket(ticket, OUTCOME_MALFORMED, 0);
}

static int read_ticket(struct ticket *ticket)
{
	const struct http_exchange *exchange = ticket->exchange;
	const struct webhook *webhook = ticket->route->webhook;

	TRY(review_wire_read(&ticket->wire, exchange->upload.text, exchange->upload.size,
			     exchange->upload_cut));
	if (webhook->needs_voucher || !webhook->review)
		TRY(voucher_make(JSON_AT(ticket->wire.document, "request"), &ticket->voucher));
	/* A follower keeps it too, since it may lead by the time that the twin is heard. */
	if (!webhook->review) {
		vouchers_add(&ticket->reception->vouchers, &ticket->voucher, clock_monotonic_ms());
		retry_within(ticket->reception, 0);
	}
	return 0;
}

static int handle(struct http_handler *handler, struct http_exchange *exchange)
{
	struct reception *reception = CONTAINER_OF(handler, struct reception, gate.handler);
	struct route *route = find_route(reception, exchange->path);

	if (!route)
		return error_set(-ENOENT, "no webhook has this path");

	struct ticket *ticket = malloc(sizeof(*ticket));

	if (!ticket)
		return error_no_memory();
	*ticket = (struct ticket){.reception = reception,
				  .route = route,
				  .exchange = exchange,
				  .deadline_ms = clock_monotonic_ms() + patience_ms(exchange)};
	TAILQ_INSERT_TAIL(&reception->tickets, ticket, link);
	http_exchange_defer(exchange);
	exchange->content_type = "application/json";

	const int result = read_ticket(ticket);

	if (result < 0)
		refuse_malformed(ticket, result);
	else
		dispatch(ticket);
	return 0;
}

int reception_new(const struct keeper *keeper, struct reception **result)
{
	struct reception *reception = *result = malloc(sizeof(*reception));

	if (!reception)
		return error_no_memory();
	*reception = (struct reception){.gate = {{handle}, admit},
					.keeper = keeper,
					.relay.keeper = keeper,
					.retry.expired = on_retry};
	TAILQ_INIT(&reception->tickets);
	return 0;
}

void reception_free(struct reception *reception)
{
	if (!reception)
		return;
	for (struct ticket *ticket = TAILQ_FIRST(&reception->tickets), *next; ticket; ticket = next) {
		next = TAILQ_NEXT(ticket, link);
		ticket_free(ticket);
	}
	loop_timer_stop(reception->keeper->context->loop, &reception->retry);
	relay_done(&reception->relay);
	LIST_DONE(&reception->routes);
	free(reception);
}

struct http_gate *reception_gate(struct reception *reception)
{
	return &reception->gate;
}

int reception_add(struct reception *reception, struct feature *feature)
{
	for (const struct webhook *webhook = feature->type->webhooks; webhook->name; webhook++)
		TRY(LIST_PUSH(&reception->routes, (struct route){.feature = feature, .webhook = webhook}));
	return 0;
}

void reception_leader_changed(struct reception *reception)
{
	retry_within(reception, 0);
}

bool reception_is_idle(const struct reception *reception)
{
	return TAILQ_EMPTY(&reception->tickets);
}

void reception_write_metrics(const struct reception *reception, FILE *out)
{
	static const char *const names[OUTCOME_COUNT] = {"allowed", "denied", "malformed", "relayed"};
	const struct metric metric =
		metric_begin(out, "podfence_reviews_total", "Admission reviews, by what became of them.");

	LIST_EACH (route, &reception->routes)
		for (size_t i = 0; i < OUTCOME_COUNT; i++)
			METRIC_SAMPLE(metric, route->outcomes[i], "webhook", route->webhook->name, "outcome",
				      names[i]);
	metric_single(out, "podfence_webhook_strangers_total",
		      "Requests to the webhook port that lacked a webhook's secret path.",
		      reception->strangers);
	metric_single(out, "podfence_log_suppressed_total", "Log lines left out by the rate limit.",
		      reception->suppressed);
}
