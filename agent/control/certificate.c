#include "control/certificate.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/random.h"
#include "base/text.h"
#include "base/tls.h"

/* It is replaced long before: leaving the CA bundle is what ends it. The early start allows for slow clocks.
 */
enum { DAY_SECONDS = 86400, LIFE_SECONDS = 366 * DAY_SECONDS, SERIAL_SIZE = 16 };

DEFINE_CLEANUP(struct gnutls_x509_crt_int, gnutls_x509_crt_deinit)
DEFINE_CLEANUP(struct gnutls_x509_privkey_int, gnutls_x509_privkey_deinit)

static int set_host(gnutls_x509_crt_t certificate, const char *host)
{
	struct in6_addr address;
	const unsigned size = inet_pton(AF_INET, host, &address) == 1    ? sizeof(struct in_addr)
			      : inet_pton(AF_INET6, host, &address) == 1 ? sizeof(address)
									 : 0;

	return size ? gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, &address, size,
							   0)
		    : gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
							   (unsigned)strlen(host), 0);
}

static int describe(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key, const char *host)
{
	/* Verifiers look an issuer up by name, so no two in a bundle may share one. */
	CLEANUP(free) char *name = text_format("CN=podfence %016" PRIx64, random_below(UINT64_MAX));
	unsigned char serial[SERIAL_SIZE] = {1};
	const time_t now = time(NULL);

	if (!name)
		return error_no_memory();
	TRY(tls_check(gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof(serial) - 1)));
	TRY(tls_check(gnutls_x509_crt_set_version(certificate, 3)));
	TRY(tls_check(gnutls_x509_crt_set_serial(certificate, serial, sizeof(serial))));
	TRY(tls_check(gnutls_x509_crt_set_dn(certificate, name, NULL)));
	TRY(tls_check(gnutls_x509_crt_set_activation_time(certificate, now - DAY_SECONDS)));
	TRY(tls_check(gnutls_x509_crt_set_expiration_time(certificate, now + LIFE_SECONDS)));
	TRY(tls_check(gnutls_x509_crt_set_key(certificate, key)));
	TRY(tls_check(gnutls_x509_crt_set_basic_constraints(certificate, 1, 0)));
	TRY(tls_check(gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE |
									 GNUTLS_KEY_KEY_CERT_SIGN)));
	TRY(tls_check(gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0)));
	return tls_check(set_host(certificate, host));
}

int certificate_make(const char *host, char **certificate_pem, char **key_pem)
{
	CLEANUP(gnutls_x509_privkey_deinit) gnutls_x509_privkey_t key = NULL;
	CLEANUP(gnutls_x509_crt_deinit) gnutls_x509_crt_t certificate = NULL;
	CLEANUP(free) char *public_text = NULL;
	gnutls_datum_t pem;

	TRY(tls_check(gnutls_x509_privkey_init(&key)));
	TRY(tls_check(gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA,
						   GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0)));
	TRY(tls_check(gnutls_x509_crt_init(&certificate)));
	TRY(describe(certificate, key, host));
	TRY(tls_check(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0)));
	TRY(tls_check(gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &pem)));
	TRY(tls_take_text(pem, &public_text));
	TRY(tls_check(gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &pem)));
	TRY(tls_take_text(pem, key_pem));
	*certificate_pem = TAKE(public_text);
	return 0;
}

bool certificate_serves(const char *pem, const char *host)
{
	CLEANUP(gnutls_x509_crt_deinit) gnutls_x509_crt_t certificate = NULL;
	const gnutls_datum_t datum = tls_datum(pem);

	return gnutls_x509_crt_init(&certificate) == 0 &&
	       gnutls_x509_crt_import(certificate, &datum, GNUTLS_X509_FMT_PEM) == 0 &&
	       gnutls_x509_crt_check_hostname(certificate, host) &&
	       gnutls_x509_crt_get_expiration_time(certificate) > time(NULL);
}
