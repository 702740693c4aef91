/* An HTTP server on the event loop, over libmicrohttpd. Strangers cannot crowd others out: when it is full,
 * the oldest connection that has not proved itself makes room. */
#pragma once

#include <stdbool.h>

#include "base/loop.h"
#include "base/text.h"

enum http_status {
	HTTP_OK = 200,
	HTTP_UNAUTHORIZED = 401,
	HTTP_NOT_FOUND = 404,
	HTTP_METHOD_NOT_ALLOWED = 405,
	HTTP_SERVER_ERROR = 500,
	HTTP_UNAVAILABLE = 503,
};

struct http_server;
struct MHD_Connection;

struct http_exchange {
	const char *method, *path;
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

/* These return a listening socket. `address` is "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every address. */
int http_listen_tcp(const char *address);
/* Replaces a socket that is there. Only its owner may connect. */
int http_listen_unix(const char *path);

/* Takes `fd`, even if it fails. */
int http_server_new(struct loop *loop, int fd, struct http_handler *handler, struct http_server **server);
void http_server_free(struct http_server *server);

const char *http_exchange_header(const struct http_exchange *exchange, const char *name);
/* Whether the request carries the token that is now in `token_file`; if not, answers 401. A missing or empty
 * file admits nobody, and a NULL one everybody. */
bool http_exchange_authorize(struct http_exchange *exchange, const char *token_file);
