/* A server's certificate and key, shared by the connections that began with them. */
#pragma once

#include <gnutls/gnutls.h>

#include "base/cleanup.h"

struct tls_credentials;

/* Both are PEM. */
int tls_credentials_new(const char *certificate, const char *key, struct tls_credentials **credentials);
/* These two accept NULL. */
struct tls_credentials *tls_credentials_hold(struct tls_credentials *credentials);
void tls_credentials_release(struct tls_credentials *credentials);
DEFINE_CLEANUP(struct tls_credentials, tls_credentials_release)

/* Hold them for as long as the session lives. */
int tls_credentials_apply(const struct tls_credentials *credentials, gnutls_session_t session);

/* Turns what a GnuTLS function returned into our convention. */
int tls_check(int code);
/* Borrows a string. */
gnutls_datum_t tls_datum(const char *text);
/* Frees what GnuTLS gave, and gives it as a new string. */
int tls_take_text(gnutls_datum_t datum, char **text);
