#include "base/http_server.h"

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <string.h>

#include "base/file.h"
#include "base/list.h"

enum { STRANGER_LIMIT = 64, CONNECTION_LIMIT = 256, CONNECTION_MEMORY = 16384, IDLE_SECONDS = 120 };

struct http_server {
	struct loop *loop;
	struct http_handler *handler;
	struct MHD_Daemon *daemon;
	struct loop_watch watch;
	struct loop_timer timer;
	/* Oldest first. */
	struct MHD_Connection *strangers[STRANGER_LIMIT];
	size_t stranger_count;
};

static void forget_stranger(struct http_server *server, const struct MHD_Connection *connection)
{
	size_t kept = 0;

	for (size_t i = 0; i < server->stranger_count; i++)
		if (server->strangers[i] != connection)
			server->strangers[kept++] = server->strangers[i];
	server->stranger_count = kept;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **unused,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http_server *server = context;

	(void)unused;
	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		forget_stranger(server, connection);
		return;
	}
	if (server->stranger_count == STRANGER_LIMIT) {
		shutdown(MHD_get_connection_info(server->strangers[0], MHD_CONNECTION_INFO_CONNECTION_FD)
				 ->connect_fd,
			 SHUT_RDWR);
		forget_stranger(server, server->strangers[0]);
	}
	server->strangers[server->stranger_count++] = connection;
}

static int answer(const struct http_server *server, struct http_exchange *exchange)
{
	TRY(text_stream_open(&exchange->body));
	if (server->handler->handle(server->handler, exchange) < 0) {
		exchange->status = HTTP_SERVER_ERROR;
		text_stream_done(&exchange->body);
		TRY(text_stream_open(&exchange->body));
		fprintf(exchange->body.out, "%s\n", error_message());
	}
	return text_stream_finish(&exchange->body);
}

static enum MHD_Result respond(struct http_exchange *exchange)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(
		exchange->body.size, exchange->body.text, MHD_RESPMEM_MUST_FREE);

	if (!response)
		return MHD_NO;
	exchange->body.text = NULL;

	const bool queued =
		MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->content_type) &&
		MHD_queue_response(exchange->connection, exchange->status, response);

	MHD_destroy_response(response);
	return queued ? MHD_YES : MHD_NO;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_size, void **request)
{
	struct http_server *server = context;
	struct http_exchange exchange = {.method = method,
					 .path = path,
					 .status = HTTP_OK,
					 .content_type = "text/plain; charset=utf-8",
					 .connection = connection};

	(void)version, (void)upload;
	/* An answer at the first call, before the request has ended, would close the connection. */
	if (!TAKE_AND_SET(*request, server) || TAKE_AND_SET(*upload_size, 0))
		return MHD_YES;

	const enum MHD_Result result = answer(server, &exchange) < 0 ? MHD_NO : respond(&exchange);

	if (exchange.trusted)
		forget_stranger(server, connection);
	text_stream_done(&exchange.body);
	return result;
}

static void run(struct http_server *server)
{
	MHD_UNSIGNED_LONG_LONG delay_ms;

	MHD_run(server->daemon);
	if (MHD_get_timeout(server->daemon, &delay_ms) == MHD_YES)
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

int http_server_new(struct loop *loop, int fd, struct http_handler *handler, struct http_server **result)
{
	CLEANUP(free) struct http_server *server = calloc(1, sizeof(*server));

	if (!server) {
		close(fd);
		return error_no_memory();
	}
	*server = (struct http_server){
		.loop = loop, .handler = handler, .watch.ready = on_ready, .timer.expired = on_timer};
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, fd,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_CONNECTION_LIMIT,
		(unsigned)CONNECTION_LIMIT, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
	if (!server->daemon)
		return error_errno("cannot start the HTTP server");
	loop_watch_start(loop, &server->watch,
			 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN);
	*result = TAKE(server);
	return 0;
}

void http_server_free(struct http_server *server)
{
	if (!server)
		return;
	loop_watch_stop(server->loop, &server->watch);
	loop_timer_stop(server->loop, &server->timer);
	MHD_stop_daemon(server->daemon);
	free(server);
}

const char *http_exchange_header(const struct http_exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

bool http_exchange_authorize(struct http_exchange *exchange, const char *token_file)
{
	/* The API server's pod proxy strips Authorization, and passes the other. */
	const char *given =
		http_exchange_header(exchange, "X-Podfence-Token")
			?: text_after(http_exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION) ?: "",
				      "Bearer ");
	CLEANUP(free) char *token = NULL;

	if (!token_file)
		return true;
	exchange->trusted = given && *given && file_read_value(token_file, &token) == 0 &&
			    strlen(token) == strlen(given) && gnutls_memcmp(token, given, strlen(given)) == 0;
	if (!exchange->trusted) {
		exchange->status = HTTP_UNAUTHORIZED;
		fputs("this needs the metrics token, as a bearer token\n", exchange->body.out);
	}
	return exchange->trusted;
}
