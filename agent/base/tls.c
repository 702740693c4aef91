#include "base/tls.h"

#include <string.h>

#include "base/error.h"

struct tls_credentials {
	gnutls_certificate_credentials_t gnutls;
	size_t holders;
};

int tls_check(int code)
{
	return code < 0 ? error_set(-EINVAL, "GnuTLS: %s", gnutls_strerror(code)) : 0;
}

gnutls_datum_t tls_datum(const char *text)
{
	return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

int tls_take_text(gnutls_datum_t datum, char **text)
{
	*text = strndup(datum.data ? (const char *)datum.data : "", datum.size);
	gnutls_free(datum.data);
	return *text ? 0 : error_no_memory();
}

int tls_credentials_new(const char *certificate, const char *key, struct tls_credentials **result)
{
	CLEANUP(tls_credentials_release)
	struct tls_credentials *credentials = calloc(1, sizeof(*credentials));
	const gnutls_datum_t certificate_pem = tls_datum(certificate), key_pem = tls_datum(key);

	if (!credentials)
		return error_no_memory();
	credentials->holders = 1;
	TRY(tls_check(gnutls_certificate_allocate_credentials(&credentials->gnutls)));
	TRY(tls_check(gnutls_certificate_set_x509_key_mem(credentials->gnutls, &certificate_pem, &key_pem,
							  GNUTLS_X509_FMT_PEM)));
	*result = TAKE(credentials);
	return 0;
}

struct tls_credentials *tls_credentials_hold(struct tls_credentials *credentials)
{
	if (credentials)
		credentials->holders++;
	return credentials;
}

void tls_credentials_release(struct tls_credentials *credentials)
{
	if (!credentials || --credentials->holders > 0)
		return;
	if (credentials->gnutls)
		gnutls_certificate_free_credentials(credentials->gnutls);
	free(credentials);
}

int tls_credentials_apply(const struct tls_credentials *credentials, gnutls_session_t session)
{
	return tls_check(gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials->gnutls));
}
