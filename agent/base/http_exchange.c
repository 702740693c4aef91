#include "base/http_server.h"

#include <microhttpd.h>
#include <string.h>

#include "base/file.h"

const char *http_exchange_argument(const struct http_exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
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
