/* libcurl forbids adding or removing a handle from its own callbacks, where `data` runs. So starting and
 * cancelling only change a transfer's state, and the dispatcher acts on it from a timer. */
#include "kube/client.h"

#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/text.h"
#include "kube/backoff.h"
#include "kube/buffer.h"
#include "kube/credentials.h"
#include "kube/endpoint.h"
#include "kube/multi.h"

enum { PARALLEL_LIMIT = 32, RETRY_LIMIT = 10, FAILURE_BODY_LIMIT = 1 << 20 };

struct kube_transfer {
	struct kube_client *client;
	/* NULL once it is cancelled. */
	struct kube_call *call;
	TAILQ_ENTRY(kube_transfer) link;
	struct transfers *queue;
	CURL *easy;
	struct curl_slist *headers;
	/* "GET /api/v1/pods", for messages. */
	char *title;
	int64_t timeout_ms;
	size_t size_limit;
	int retries_left;
	bool reauthenticated;
	/* The time limit while it is sent; the pause before a retry otherwise. */
	struct loop_timer timer;

	/* Of the present attempt. */
	int64_t sent_ms;
	int generation, failure;
	bool streaming;
	char *failure_message;
	struct kube_buffer body;
	char curl_message[CURL_ERROR_SIZE];
};

TAILQ_HEAD(transfers, kube_transfer);

struct kube_client {
	struct loop *loop, *own_loop;
	struct kube_config *config;
	struct kube_endpoint endpoint;
	struct kube_credentials *credentials;
	struct kube_credentials_listener credentials_listener;
	struct kube_multi multi;
	struct loop_timer dispatcher;
	struct transfers waiting, sent, paused, doomed;
	/* Sent, and not yet streaming: a watch must not hold a turn for minutes. */
	size_t turns_taken;
	int64_t timeout_ms;
};

static void dispatch_soon(struct kube_client *client)
{
	if (!client->dispatcher.running)
		loop_timer_start(client->loop, &client->dispatcher, 0);
}

static void leave_queue(struct kube_transfer *transfer)
{
	struct kube_client *client = transfer->client;

	loop_timer_stop(client->loop, &transfer->timer);
	dispatch_soon(client);
	if (!transfer->queue)
		return;
	if (transfer->queue == &client->sent && !transfer->streaming)
		client->turns_taken--;
	TAILQ_REMOVE(transfer->queue, transfer, link);
}

static void move_to(struct kube_transfer *transfer, struct transfers *queue)
{
	leave_queue(transfer);
	TAILQ_INSERT_TAIL(queue, transfer, link);
	transfer->queue = queue;
	if (queue == &transfer->client->sent)
		transfer->client->turns_taken++;
}

static void transfer_free(struct kube_transfer *transfer)
{
	leave_queue(transfer);
	if (transfer->call)
		transfer->call->transfer = NULL;
	curl_multi_remove_handle(transfer->client->multi.curl, transfer->easy);
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	kube_buffer_done(&transfer->body);
	free(transfer->failure_message);
	free(transfer->title);
	free(transfer);
}
DEFINE_CLEANUP(struct kube_transfer, transfer_free)

static struct kube_response response_head(const struct kube_transfer *transfer)
{
	long status = 0;
	curl_off_t seconds = 0;

	curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
	return (struct kube_response){
		.status = (int)status,
		.retry_after_ms =
			MIN(MAX(seconds, 0), KUBE_RETRY_AFTER_LIMIT_MS / MS_PER_SECOND) * MS_PER_SECOND,
	};
}

static bool is_success(int status)
{
	return status / 100 == 2;
}

static void complete(struct kube_transfer *transfer, int result)
{
	CLEANUP_DONE(kube_response_done) struct kube_response response = response_head(transfer);
	struct kube_call *call = transfer->call;

	response.size = transfer->body.size;
	response.body = TAKE(transfer->body.bytes) ?: strdup("");
	if (!response.body)
		result = error_no_memory();
	if (result < 0)
		error_prepend("%s", transfer->title);
	transfer_free(transfer);
	if (call)
		call->done(call, result, &response);
}

/* Keeps the message, since other transfers run before this one's end is reported. */
static size_t abort_on_error(struct kube_transfer *transfer, int result, size_t size)
{
	if (result >= 0)
		return size;
	transfer->failure = result;
	free(TAKE_AND_SET(transfer->failure_message, strdup(error_message())));
	return size + 1;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type. */
static size_t on_header(char *bytes, size_t one, size_t size, void *context)
{
	struct kube_transfer *transfer = context;
	struct kube_call *call = transfer->call;

	(void)one;
	if (!call || !call->data || transfer->streaming || (*bytes != '\r' && *bytes != '\n') ||
	    !is_success(response_head(transfer).status))
		return size;
	transfer->streaming = true;
	transfer->client->turns_taken--;
	dispatch_soon(transfer->client);
	loop_timer_start(transfer->client->loop, &transfer->timer,
			 transfer->sent_ms + transfer->timeout_ms - clock_monotonic_ms());
	return abort_on_error(transfer, call->data(call, "", 0), size);
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
	struct kube_transfer *transfer = context;

	(void)one;
	if (!transfer->call || size == 0)
		return size;
	if (transfer->streaming)
		return abort_on_error(transfer, transfer->call->data(transfer->call, bytes, size), size);

	const size_t limit =
		is_success(response_head(transfer).status) ? transfer->size_limit : FAILURE_BODY_LIMIT;

	return abort_on_error(transfer, kube_buffer_append(&transfer->body, bytes, size, limit), size);
}

/* A 401 or a 429 means that nothing was done, so any method may be sent again. */
static bool retry(struct kube_transfer *transfer, const struct kube_response *head)
{
	struct kube_client *client = transfer->client;
	int64_t pause_ms = 0;

	if (head->status == 401) {
		if (!kube_credentials_reject(client->credentials, transfer->generation) ||
		    TAKE_AND_SET(transfer->reauthenticated, true))
			return false;
		curl_easy_setopt(transfer->easy, CURLOPT_FRESH_CONNECT, 1L);
	} else if ((head->status == 429 || (head->status >= 500 && head->retry_after_ms)) &&
		   transfer->retries_left-- > 0) {
		pause_ms = head->retry_after_ms ?: MS_PER_SECOND;
	} else {
		return false;
	}
	curl_multi_remove_handle(client->multi.curl, transfer->easy);
	kube_buffer_done(&transfer->body);
	move_to(transfer, &client->paused);
	loop_timer_start(client->loop, &transfer->timer, pause_ms);
	return true;
}

static int outcome(const struct kube_transfer *transfer, CURLcode code, int status)
{
	if (transfer->failure)
		return error_set(transfer->failure, "%s", transfer->failure_message ?: "out of memory");
	if (code != CURLE_OK)
		return error_set(code == CURLE_OPERATION_TIMEDOUT ? -ETIMEDOUT : -ECONNABORTED, "%s: %s",
				 transfer->client->config->server,
				 *transfer->curl_message ? transfer->curl_message : curl_easy_strerror(code));
	if (is_success(status))
		return 0;

	CLEANUP(json_decref) json_t *object = json_loads(transfer->body.bytes ?: "", JSON_ALLOW_NUL, NULL);

	return kube_status_error(status, object);
}

static void on_finished(CURL *easy, CURLcode code)
{
	char *context = NULL;

	curl_easy_getinfo(easy, CURLINFO_PRIVATE, &context);

	struct kube_transfer *transfer = (struct kube_transfer *)(void *)context;
	const struct kube_response head = response_head(transfer);

	if (!transfer->call || code != CURLE_OK || !retry(transfer, &head))
		complete(transfer, outcome(transfer, code, head.status));
}

static void on_transfer_timer(struct loop_timer *timer)
{
	struct kube_transfer *transfer = CONTAINER_OF(timer, struct kube_transfer, timer);
	char span[CLOCK_TEXT_SIZE];

	if (transfer->queue == &transfer->client->paused)
		move_to(transfer, &transfer->client->waiting);
	else
		complete(transfer,
			 error_set(-ETIMEDOUT, "%s: timed out after %s", transfer->client->config->server,
				   clock_format_span(clock_monotonic_ms() - transfer->sent_ms, span)));
}

static int send_transfer(struct kube_transfer *transfer)
{
	struct kube_client *client = transfer->client;

	transfer->generation = TRY(kube_credentials_apply(client->credentials, transfer->easy));
	if (curl_multi_add_handle(client->multi.curl, transfer->easy) != CURLM_OK)
		return error_no_memory();
	move_to(transfer, &client->sent);
	transfer->sent_ms = clock_monotonic_ms();
	/* A stream may last long, but its headers come at once. */
	loop_timer_start(client->loop, &transfer->timer,
			 transfer->call->data ? MIN(transfer->timeout_ms, client->timeout_ms)
					      : transfer->timeout_ms);
	return 0;
}

/* Those that the callbacks start meanwhile get their own try. */
static void fail_waiting(struct kube_client *client)
{
	CLEANUP(free) char *message = strdup(error_message());
	struct transfers failed = TAILQ_HEAD_INITIALIZER(failed);

	while (!TAILQ_EMPTY(&client->waiting))
		move_to(TAILQ_FIRST(&client->waiting), &failed);
	while (!TAILQ_EMPTY(&failed))
		complete(TAILQ_FIRST(&failed), error_set(-EPERM, "%s", message ?: "out of memory"));
}

static void free_all(struct transfers *queue)
{
	while (!TAILQ_EMPTY(queue))
		transfer_free(TAILQ_FIRST(queue));
}

static void on_dispatch(struct loop_timer *timer)
{
	struct kube_client *client = CONTAINER_OF(timer, struct kube_client, dispatcher);

	free_all(&client->doomed);
	if (TAILQ_EMPTY(&client->waiting) || client->turns_taken >= PARALLEL_LIMIT)
		return;

	int ready = kube_credentials_prepare(client->credentials);

	while (ready > 0 && !TAILQ_EMPTY(&client->waiting) && client->turns_taken < PARALLEL_LIMIT)
		if (send_transfer(TAILQ_FIRST(&client->waiting)) < 0)
			ready = -EPERM;
	if (ready < 0)
		fail_waiting(client);
}

static void on_credentials(struct kube_credentials_listener *listener, int result)
{
	struct kube_client *client = CONTAINER_OF(listener, struct kube_client, credentials_listener);

	if (result < 0)
		fail_waiting(client);
	dispatch_soon(client);
}

int kube_call_start(struct kube_client *client, struct kube_call *call, const struct kube_request *request)
{
	CLEANUP(transfer_free) struct kube_transfer *transfer = malloc(sizeof(*transfer));

	if (!transfer)
		return error_no_memory();
	*transfer = (struct kube_transfer){
		.client = client,
		.easy = curl_easy_init(),
		.title = text_format("%s %.*s", request->method ?: "GET", (int)strcspn(request->path, "?"),
				     request->path),
		.timeout_ms = request->timeout_ms ?: client->timeout_ms,
		.size_limit = request->size_limit ?: KUBE_RESPONSE_LIMIT,
		.retries_left = request->no_retry ? 0 : RETRY_LIMIT,
		.timer.expired = on_transfer_timer,
	};
	if (!transfer->easy || !transfer->title)
		return error_no_memory();
	TRY(kube_endpoint_apply(&client->endpoint, request, transfer->easy, &transfer->headers));
	curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
	curl_easy_setopt(transfer->easy, CURLOPT_ERRORBUFFER, transfer->curl_message);
	curl_easy_setopt(transfer->easy, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(transfer->easy, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(transfer->easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(transfer->easy, CURLOPT_WRITEDATA, transfer);
	kube_call_cancel(call);
	move_to(transfer, &client->waiting);
	transfer->call = call;
	call->transfer = TAKE(transfer);
	return 0;
}

void kube_call_cancel(struct kube_call *call)
{
	struct kube_transfer *transfer = TAKE(call->transfer);

	if (!transfer)
		return;
	transfer->call = NULL;
	move_to(transfer, &transfer->client->doomed);
}

int kube_client_new(struct loop *loop, struct kube_config *config, struct kube_client **result)
{
	CLEANUP(kube_client_free) struct kube_client *client = malloc(sizeof(*client));

	if (!client) {
		kube_config_free(config);
		return error_no_memory();
	}
	*client = (struct kube_client){
		.config = config,
		.credentials_listener.refreshed = on_credentials,
		.multi.finished = on_finished,
		.dispatcher.expired = on_dispatch,
		.waiting = TAILQ_HEAD_INITIALIZER(client->waiting),
		.sent = TAILQ_HEAD_INITIALIZER(client->sent),
		.paused = TAILQ_HEAD_INITIALIZER(client->paused),
		.doomed = TAILQ_HEAD_INITIALIZER(client->doomed),
		.timeout_ms = KUBE_TIMEOUT_MS,
	};
	if (!loop)
		TRY(loop_new(&client->own_loop));
	client->loop = loop ?: client->own_loop;
	TRY(kube_multi_init(&client->multi, client->loop));
	/* Or the pool would shrink whenever few requests are under way, and each burst shake hands anew. */
	curl_multi_setopt(client->multi.curl, CURLMOPT_MAXCONNECTS, 2L * PARALLEL_LIMIT);
	TRY(kube_endpoint_init(&client->endpoint, config));
	TRY(kube_credentials_new(client->loop, config, &client->credentials_listener, &client->credentials));
	*result = TAKE(client);
	return 0;
}

void kube_client_free(struct kube_client *client)
{
	if (!client)
		return;
	free_all(&client->waiting);
	free_all(&client->sent);
	free_all(&client->paused);
	free_all(&client->doomed);
	kube_multi_done(&client->multi);
	loop_timer_stop(client->loop, &client->dispatcher);
	kube_credentials_free(client->credentials);
	kube_endpoint_done(&client->endpoint);
	kube_config_free(client->config);
	loop_free(client->own_loop);
	free(client);
}

struct loop *kube_client_loop(const struct kube_client *client)
{
	return client->loop;
}

const struct kube_config *kube_client_config(const struct kube_client *client)
{
	return client->config;
}

void kube_client_set_timeout(struct kube_client *client, int64_t timeout_ms)
{
	client->timeout_ms = timeout_ms;
}
