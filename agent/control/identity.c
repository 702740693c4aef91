#include "control/identity.h"

#include <gnutls/crypto.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "base/tls.h"
#include "control/certificate.h"

#define DATA_KEY "identity.json"

enum { FORMAT = 1, SECRET_SIZE = 32, SECRET_TEXT_SIZE = 2 * SECRET_SIZE + 1 };

static const char *const slot_names[IDENTITY_SLOTS] = {"previous", "current", "next"};

static char *encode(const char *text)
{
	char *encoded;

	return text && base64_encode(text, &encoded) == 0 ? encoded : NULL;
}

static json_t *decode_document(const char *encoded)
{
	CLEANUP(free) char *text = NULL;

	return base64_decode(encoded, &text) < 0 ? NULL : json_loads(text, 0, NULL);
}

static void write_hex(const unsigned char bytes[SECRET_SIZE], char text[SECRET_TEXT_SIZE])
{
	gnutls_hex_encode(&(gnutls_datum_t){(unsigned char *)bytes, SECRET_SIZE}, text,
			  &(size_t){SECRET_TEXT_SIZE});
}

static int read_generation(json_t *json, struct generation *generation)
{
	CLEANUP(tls_credentials_release) struct tls_credentials *usable = NULL;
	const char *certificate, *key, *secret;
	json_int_t created_ms;

	if (json_unpack(json, "{ss ss ss sI}", "certificate", &certificate, "key", &key, "secret", &secret,
			"createdMs", &created_ms) < 0 ||
	    strlen(secret) < SECRET_SIZE || created_ms < 0 ||
	    tls_credentials_new(certificate, key, &usable) < 0)
		return 0;
	*generation = (struct generation){strdup(certificate), strdup(key), strdup(secret), created_ms};
	return generation->certificate && generation->key && generation->secret ? 0 : error_no_memory();
}

int identity_read(const json_t *secret, struct identity *result)
{
	CLEANUP(json_decref) json_t *document = decode_document(JSON_TEXT_OR_EMPTY(secret, "data", DATA_KEY));
	CLEANUP_DONE(identity_done) struct identity identity = {0};

	if (json_integer_value(JSON_AT(document, "format")) > FORMAT)
		return error_set(-ENOTSUP,
				 "a later release wrote " DATA_KEY "; remove that key to start afresh");
	for (size_t slot = 0; slot < IDENTITY_SLOTS; slot++)
		TRY(read_generation(JSON_AT(document, slot_names[slot]), &identity.slots[slot]));
	*result = TAKE_AND_SET(identity, (struct identity){0});
	return 0;
}

json_t *identity_data(const struct generation *previous, const struct generation *current,
		      const struct generation *next)
{
	const struct generation *const slots[IDENTITY_SLOTS] = {previous, current, next};
	CLEANUP(json_decref) json_t *document = json_pack("{si}", "format", FORMAT);

	for (size_t i = 0; i < IDENTITY_SLOTS; i++)
		if (slots[i] &&
		    json_object_set_new(document, slot_names[i],
					json_pack("{ss ss ss sI}", "certificate", slots[i]->certificate,
						  "key", slots[i]->key, "secret", slots[i]->secret,
						  "createdMs", (json_int_t)slots[i]->created_ms)) < 0)
			return NULL;

	CLEANUP(free) char *text = json_dumps(document, JSON_COMPACT);
	CLEANUP(free) char *encoded = encode(text);

	return json_pack("{ss}", DATA_KEY, encoded);
}

void generation_done(struct generation *generation)
{
	free(generation->certificate);
	free(generation->key);
	free(generation->secret);
	*generation = (struct generation){0};
}

void identity_done(struct identity *identity)
{
	EACH (generation, identity->slots)
		generation_done(generation);
}

int generation_make(const char *host, struct generation *generation)
{
	unsigned char secret[SECRET_SIZE];
	char text[SECRET_TEXT_SIZE];

	TRY(tls_check(gnutls_rnd(GNUTLS_RND_KEY, secret, sizeof(secret))));
	write_hex(secret, text);
	generation->created_ms = clock_wall_ms();
	TRY(certificate_make(host, &generation->certificate, &generation->key));
	return (generation->secret = strdup(text)) ? 0 : error_no_memory();
}

char *identity_authorities(const struct identity *identity)
{
	return text_format("%s%s%s", identity->slots[IDENTITY_PREVIOUS].certificate ?: "",
			   identity->slots[IDENTITY_CURRENT].certificate ?: "",
			   identity->slots[IDENTITY_NEXT].certificate ?: "");
}

char *identity_ca_bundle(const struct identity *identity)
{
	CLEANUP(free) char *authorities = identity_authorities(identity);

	return encode(authorities);
}

/* Each webhook has a secret of its own, so that one that shows in an error message opens no other. */
static bool write_path(const struct generation *generation, const char *webhook,
		       char path[IDENTITY_PATH_SIZE])
{
	unsigned char digest[SECRET_SIZE];
	char text[SECRET_TEXT_SIZE];

	*path = '\0';
	if (!generation->secret ||
	    gnutls_hmac_fast(GNUTLS_MAC_SHA256, generation->secret, strlen(generation->secret), webhook,
			     strlen(webhook), digest) < 0)
		return false;
	write_hex(digest, text);
	return snprintf(path, IDENTITY_PATH_SIZE, "/%s/%s", webhook, text) < IDENTITY_PATH_SIZE;
}

const char *identity_path(const struct identity *identity, const char *webhook, char path[IDENTITY_PATH_SIZE])
{
	write_path(&identity->slots[IDENTITY_CURRENT], webhook, path);
	return path;
}

bool identity_accepts(const struct identity *identity, const char *webhook, const char *path)
{
	char expected[IDENTITY_PATH_SIZE];

	EACH (generation, identity->slots)
		if (write_path(generation, webhook, expected) && strlen(expected) == strlen(path) &&
		    gnutls_memcmp(expected, path, strlen(path)) == 0)
			return true;
	return false;
}
