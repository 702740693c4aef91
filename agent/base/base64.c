#include "base/base64.h"

#include "base/error.h"
#include "base/tls.h"

int base64_encode(const char *text, char **encoded)
{
	const gnutls_datum_t input = tls_datum(text);
	gnutls_datum_t output;

	return tls_check(gnutls_base64_encode2(&input, &output)) ?: tls_take_text(output, encoded);
}

int base64_decode(const char *encoded, char **text)
{
	const gnutls_datum_t input = tls_datum(encoded);
	gnutls_datum_t output;

	return tls_check(gnutls_base64_decode2(&input, &output)) ?: tls_take_text(output, text);
}
