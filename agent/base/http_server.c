#include "base/http_server.h"

#include <microhttpd.h>
#include <sys/queue.h>
/* base/list.h has a macro of this name. */
#undef LIST_REMOVE

#include "base/http_strangers.h"
#include "base/list.h"

enum {
	CONNECTION_LIMIT = 256,
	/* An API server opens a connection for each review that is under way. */
	TLS_CONNECTION_LIMIT = 900,
	CONNECTION_MEMORY = 16384,
	/* Longer than Go keeps an idle connection, so that we never close one that it is about to use. */
	IDLE_SECONDS = 120,
	/* All uploads together. A small one is taken regardless, so that large ones cannot shut it out. */
	UPLOAD_BUDGET = 32 << 20,
	SMALL_UPLOAD = 128 << 10,
};

#define TLS_PRIORITIES "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-GROUP-DH-ALL"

enum stage { STAGE_READING, STAGE_DEFERRED, STAGE_ANSWERED };

struct request {
	struct http_exchange exchange;
	struct http_server *server;
	enum stage stage;
	bool suspended;
	int result;
	size_t uploaded;
	TAILQ_ENTRY(request) link;
};

struct http_server {
	struct loop *loop;
	struct http_handler *handler;
	/* Over TLS only. */
	struct http_gate *gate;
	struct MHD_Daemon *daemon;
	struct loop_watch watch;
	struct loop_timer timer;
	struct strangers strangers;
	TAILQ_HEAD(, request) requests;
	size_t open, uploaded;
	struct tls_credentials *credentials;
	bool draining;
};

static int socket_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* Over TLS a proved address may open any number at once, as an API server does in a burst. */
static void meet(struct http_server *server, struct MHD_Connection *connection)
{
	const struct sockaddr *address =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;

	if (server->gate && server->open < TLS_CONNECTION_LIMIT - 2 * STRANGER_LIMIT &&
	    strangers_is_friend(&server->strangers, address))
		return;

	const int evicted = strangers_add(&server->strangers, socket_of(connection), address);

	if (evicted >= 0)
		shutdown(evicted, SHUT_RDWR);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **credentials,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http_server *server = context;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		server->open--;
		strangers_remove(&server->strangers, socket_of(connection));
		tls_credentials_release(*credentials);
		return;
	}
	server->open++;
	meet(server, connection);
	*credentials = tls_credentials_hold(server->credentials);
	if (server->credentials)
		tls_credentials_apply(
			server->credentials,
			MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
}

static void settle(struct request *request, int result)
{
	struct http_exchange *exchange = &request->exchange;

	request->stage = STAGE_ANSWERED;
	if (result >= 0)
		return;
	exchange->status = HTTP_SERVER_ERROR;
	text_stream_done(&exchange->body);
	if ((request->result = text_stream_open(&exchange->body)) == 0)
		fprintf(exchange->body.out, "%s\n", error_message());
}

static enum MHD_Result respond(struct request *request)
{
	struct http_exchange *exchange = &request->exchange;

	if (request->result < 0 || text_stream_finish(&exchange->body) < 0)
		return MHD_NO;

	struct MHD_Response *response = MHD_create_response_from_buffer(
		exchange->body.size, exchange->body.text, MHD_RESPMEM_MUST_FREE);

	if (!response)
		return MHD_NO;
	exchange->body.text = NULL;

	const bool queued =
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->content_type) &&
		(!request->server->draining ||
		 MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close")) &&
		MHD_queue_response(exchange->connection, exchange->status, response);

	MHD_destroy_response(response);
	return queued ? MHD_YES : MHD_NO;
}

static void note_trust(const struct request *request)
{
	if (request->exchange.trusted)
		strangers_befriend(&request->server->strangers, socket_of(request->exchange.connection));
}

static enum MHD_Result begin(struct request *request)
{
	struct http_exchange *exchange = &request->exchange;
	struct http_gate *gate = request->server->gate;

	if (text_stream_open(&exchange->body) < 0)
		return MHD_NO;
	if (gate)
		gate->admit(gate, exchange);
	note_trust(request);
	/* An answer before the request has ended closes the connection. */
	if (exchange->status != HTTP_OK)
		return respond(request);
	return exchange->upload_limit && text_stream_open(&exchange->upload) < 0 ? MHD_NO : MHD_YES;
}

static void receive(struct request *request, const char *bytes, size_t size)
{
	struct http_exchange *exchange = &request->exchange;
	const size_t total = request->uploaded + size;

	exchange->upload_cut |= total > exchange->upload_limit ||
				(total > SMALL_UPLOAD && request->server->uploaded + size > UPLOAD_BUDGET);
	if (exchange->upload_cut)
		return;
	fwrite(bytes, 1, size, exchange->upload.out);
	request->uploaded = total;
	request->server->uploaded += size;
}

static enum MHD_Result conclude(struct request *request)
{
	struct http_exchange *exchange = &request->exchange;
	struct http_handler *handler = request->server->handler;

	if (request->stage == STAGE_READING) {
		const int result = (exchange->upload.out ? text_stream_finish(&exchange->upload) : 0)
					   ?: handler->handle(handler, exchange);

		note_trust(request);
		if (request->stage == STAGE_READING)
			settle(request, result);
	}
	if (request->stage == STAGE_ANSWERED)
		return respond(request);
	request->suspended = true;
	MHD_suspend_connection(exchange->connection);
	return MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_size, void **slot)
{
	struct http_server *server = context;
	struct request *request = *slot;

	(void)version;
	if (request && *upload_size == 0)
		return conclude(request);
	if (request) {
		receive(request, upload, TAKE_AND_SET(*upload_size, 0));
		return MHD_YES;
	}
	if (!(*slot = request = malloc(sizeof(*request))))
		return MHD_NO;
	*request = (struct request){.exchange = {.method = method,
						 .path = path,
						 .status = HTTP_OK,
						 .content_type = "text/plain; charset=utf-8",
						 .connection = connection},
				    .server = server};
	TAILQ_INSERT_HEAD(&server->requests, request, link);
	return begin(request);
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **slot,
			   enum MHD_RequestTerminationCode code)
{
	struct http_server *server = context;
	struct request *request = TAKE(*slot);

	(void)connection, (void)code;
	if (!request)
		return;
	TAILQ_REMOVE(&server->requests, request, link);
	server->uploaded -= request->uploaded;
	text_stream_done(&request->exchange.upload);
	text_stream_done(&request->exchange.body);
	free(request);
}

void http_exchange_defer(struct http_exchange *exchange)
{
	CONTAINER_OF(exchange, struct request, exchange)->stage = STAGE_DEFERRED;
}

void http_exchange_finish(struct http_exchange *exchange, int result)
{
	struct request *request = CONTAINER_OF(exchange, struct request, exchange);

	settle(request, result);
	if (!TAKE_AND_SET(request->suspended, false))
		return;
	MHD_resume_connection(exchange->connection);
	loop_timer_start(request->server->loop, &request->server->timer, 0);
}

static void run(struct http_server *server)
{
	MHD_UNSIGNED_LONG_LONG delay_ms;

	loop_timer_stop(server->loop, &server->timer);
	MHD_run(server->daemon);
	if (!server->timer.running && MHD_get_timeout(server->daemon, &delay_ms) == MHD_YES)
		loop_timer_start(server->loop, &server->timer, (int64_t)delay_ms);
}

static void on_ready(struct loop_watch *watch, short events)
{
	(void)events;
	run(CONTAINER_OF(watch, struct http_server, watch));
}

static void on_timer(struct loop_timer *timer)
{
	run(CONTAINER_OF(timer, struct http_server, timer));
}

/* libmicrohttpd wants a source of certificates, which on_connection then replaces. */
static int offer_no_certificate(void)
{
	return -1;
}

static int start(struct loop *loop, int fd, struct http_handler *handler, struct http_gate *gate,
		 struct http_server **result)
{
	const bool tls = gate != NULL;
	CLEANUP(free) struct http_server *server = calloc(1, sizeof(*server));
	const struct MHD_OptionItem tls_options[] = {
		{tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, TLS_PRIORITIES},
		{MHD_OPTION_HTTPS_CERT_CALLBACK, 0, offer_no_certificate},
		{MHD_OPTION_END, 0, NULL},
	};

	if (!server) {
		close(fd);
		return error_no_memory();
	}
	*server = (struct http_server){.loop = loop,
				       .handler = handler,
				       .watch.ready = on_ready,
				       .timer.expired = on_timer,
				       .gate = gate};
	TAILQ_INIT(&server->requests);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request,
		server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server, MHD_OPTION_CONNECTION_LIMIT,
		(unsigned)(tls ? TLS_CONNECTION_LIMIT : CONNECTION_LIMIT), MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		(size_t)CONNECTION_MEMORY, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_ARRAY, tls_options, MHD_OPTION_END);
	if (!server->daemon)
		return error_errno("cannot start the HTTP server");
	loop_watch_start(loop, &server->watch,
			 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN);
	*result = TAKE(server);
	return 0;
}

int http_server_new(struct loop *loop, int fd, struct http_handler *handler, struct http_server **server)
{
	return start(loop, fd, handler, NULL, server);
}

int http_server_new_tls(struct loop *loop, int fd, struct http_gate *gate, struct http_server **server)
{
	return start(loop, fd, &gate->handler, gate, server);
}

void http_server_set_credentials(struct http_server *server, struct tls_credentials *credentials)
{
	tls_credentials_release(TAKE_AND_SET(server->credentials, tls_credentials_hold(credentials)));
}

void http_server_drain(struct http_server *server)
{
	server->draining = true;
}

void http_server_free(struct http_server *server)
{
	if (!server)
		return;

	struct request *request;

	TAILQ_FOREACH(request, &server->requests, link)
	if (request->suspended)
		MHD_resume_connection(request->exchange.connection);
	loop_watch_stop(server->loop, &server->watch);
	loop_timer_stop(server->loop, &server->timer);
	MHD_stop_daemon(server->daemon);
	tls_credentials_release(server->credentials);
	free(server);
}
