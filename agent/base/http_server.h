/* An HTTP server on the event loop, over libmicrohttpd. Strangers cannot crowd others out: when it is full,
 * the address with the most connections that have not proved themselves loses its oldest. */
#pragma once

#include <stdbool.h>

#include "base/loop.h"
#include "base/text.h"
#include "base/tls.h"

enum http_status {
	HTTP_OK = 200,
	HTTP_BAD_REQUEST = 400,
	HTTP_UNAUTHORIZED = 401,
	HTTP_NOT_FOUND = 404,
	HTTP_METHOD_NOT_ALLOWED = 405,
	HTTP_TOO_LARGE = 413,
	HTTP_SERVER_ERROR = 500,
	HTTP_UNAVAILABLE = 503,
};

struct http_server;
struct MHD_Connection;

struct http_exchange {
	const char *method, *path;
	/* What the client sent, if `admit` set `upload_limit`. When it is cut short, its start is kept. */
	struct text_stream upload;
	size_t upload_limit;
	bool upload_cut;
	/* The handler sets these, and writes the answer to `body.out`. */
	enum http_status status;
	const char *content_type;
	struct text_stream body;
	/* The client has proved itself, so its connection is never the one that makes room. */
	bool trusted;
	struct MHD_Connection *connection;
};

struct http_handler {
	/* A failure is answered with 500 and its message. */
	int (*handle)(struct http_handler *handler, struct http_exchange *exchange);
};

/* A handler that takes bodies. */
struct http_gate {
	struct http_handler handler;
	/* Sees the headers before any body is read. A status other than 200 ends the request. */
	void (*admit)(struct http_gate *gate, struct http_exchange *exchange);
};

/* These return a listening socket. `address` is "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every address. */
int http_listen_tcp(const char *address);
/* Replaces a socket that is there. Only its owner may connect. */
int http_listen_unix(const char *path);

/* Takes `fd`, even if it fails. */
int http_server_new(struct loop *loop, int fd, struct http_handler *handler, struct http_server **server);
/* The same over TLS. No handshake succeeds until it has credentials. */
int http_server_new_tls(struct loop *loop, int fd, struct http_gate *gate, struct http_server **server);
/* Ends the exchanges that are still deferred. */
void http_server_free(struct http_server *server);

/* For connections to come; those that are open go on. */
void http_server_set_credentials(struct http_server *server, struct tls_credentials *credentials);
/* From now on each answer closes its connection, so that clients move elsewhere without an error. */
void http_server_drain(struct http_server *server);

/* In `handle`: the answer comes later. The exchange stays valid until then, even if the client leaves. */
void http_exchange_defer(struct http_exchange *exchange);
/* `result` is what `handle` would have returned. */
void http_exchange_finish(struct http_exchange *exchange, int result);

const char *http_exchange_header(const struct http_exchange *exchange, const char *name);
const char *http_exchange_argument(const struct http_exchange *exchange, const char *name);
/* Whether the request carries the token that is now in `token_file`; if not, answers 401. A missing or empty
 * file admits nobody, and a NULL one everybody. */
bool http_exchange_authorize(struct http_exchange *exchange, const char *token_file);
