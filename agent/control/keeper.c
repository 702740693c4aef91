#include "control/keeper.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"
#include "control/certificate.h"

/* Between the steps of a rotation, for every API server and replica to have seen the last one. */
enum { SETTLE_MS = 30000, STEPS_PER_ROTATION = 4 };

static const struct generation *slot(const struct keeper *keeper, enum identity_slot index)
{
	return keeper->identity.slots[index].certificate ? &keeper->identity.slots[index] : NULL;
}

static int adopt(struct keeper *keeper)
{
	CLEANUP(tls_credentials_release) struct tls_credentials *credentials = NULL;
	struct identity identity;

	TRY(identity_read(keeper->secret.object, &identity));
	identity_done(&keeper->identity);
	keeper->identity = identity;

	const struct generation *current = slot(keeper, IDENTITY_CURRENT);

	if (current) {
		TRY(tls_credentials_new(current->certificate, current->key, &credentials));
		http_server_set_credentials(keeper->server, credentials);
	}
	return 0;
}

static void on_secret(struct mirror *mirror)
{
	struct keeper *keeper = CONTAINER_OF(mirror, struct keeper, secret);

	/* In an uninstall the Secret goes before the webhooks do, so the last identity serves on. */
	keeper->unreadable = mirror->object && adopt(keeper) < 0;
	if (keeper->unreadable)
		log_error("cannot use the Secret", "error", error_message());
	keeper->published_ms = 0;
	reconciler_wake(&keeper->reconciler, 0);
}

static void on_registration(struct mirror *mirror)
{
	reconciler_wake(&CONTAINER_OF(mirror, struct registration, mirror)->keeper->reconciler, 0);
}

static const struct webhook *find_webhook(const struct feature_type *type, const char *entry)
{
	const char *unprefixed = text_after(strchrnul(entry, '.'), ".") ?: "";

	for (const struct webhook *webhook = type->webhooks; webhook->name; webhook++)
		if (text_equal(text_after(webhook->review ? entry : unprefixed, webhook->name),
			       ".podfence.internal"))
			return webhook;
	return NULL;
}

/* Leaves `wanted` NULL for one that is as it should be. */
static int correct_client(const json_t *client, const char *path, const char *bundle, json_t **wanted)
{
	const char *url = JSON_TEXT(client, "url"), *host = text_after(url ?: "", "https://");
	const char *present = host ? strchrnul(host, '/') : JSON_TEXT(client, "service", "path");

	if (text_equal(present, path) && text_equal(JSON_TEXT(client, "caBundle"), bundle))
		return 0;
	*wanted = host ? json_pack("{ss ss#+}", "caBundle", bundle, "url", url, (int)(present - url), path)
		       : json_pack("{ss s{ss}}", "caBundle", bundle, "service", "path", path);
	return *wanted ? 0 : error_no_memory();
}

/* A strategic patch's list of webhooks, which is empty when nothing is amiss. */
static int find_corrections(const struct registration *registration, json_t **result)
{
	const struct identity *identity = &registration->keeper->identity;
	const json_t *entries = JSON_AT(registration->mirror.object, "webhooks"), *entry;
	CLEANUP(json_decref) json_t *corrections = json_array();
	CLEANUP(free) char *bundle = identity_ca_bundle(identity);
	char path[IDENTITY_PATH_SIZE];
	size_t index;

	if (!corrections || !bundle)
		return error_no_memory();
	json_array_foreach (entries, index, entry) {
		const char *name = JSON_TEXT_OR_EMPTY(entry, "name");
		const struct webhook *webhook = find_webhook(registration->type, name);
		json_t *client = NULL;

		if (webhook)
			TRY(correct_client(JSON_AT(entry, "clientConfig"),
					   identity_path(identity, webhook->name, path), bundle, &client));
		if (client && json_array_append_new(corrections, json_pack("{ss so}", "name", name,
									   "clientConfig", client)) < 0)
			return error_no_memory();
	}
	*result = TAKE(corrections);
	return 0;
}

bool keeper_is_published(const struct keeper *keeper)
{
	for (size_t i = 0; i < keeper->registration_count; i++) {
		CLEANUP(json_decref) json_t *corrections = NULL;

		if (!mirror_is_known(&keeper->registrations[i].mirror) || !slot(keeper, IDENTITY_CURRENT) ||
		    find_corrections(&keeper->registrations[i], &corrections) < 0 ||
		    json_array_size(corrections) > 0)
			return false;
	}
	return true;
}

/* The version makes the patch fail if the object has changed since we saw it. Takes `value`. */
static int patch(struct keeper *keeper, const struct mirror *mirror, const char *key, json_t *value)
{
	return reconciler_patch(&keeper->reconciler, mirror->path, KUBE_STRATEGIC_PATCH,
				json_pack("{s{sO} so}", "metadata", "resourceVersion",
					  JSON_AT(mirror->object, "metadata", "resourceVersion"), key,
					  value));
}

static int publish(struct keeper *keeper)
{
	/* Starts anywhere, so that one that cannot be written does not hold up the rest. */
	const size_t start = (size_t)random_below(keeper->registration_count);

	keeper->published_ms = 0;
	for (size_t i = 0; i < keeper->registration_count; i++) {
		const struct registration *registration =
			&keeper->registrations[(start + i) % keeper->registration_count];
		CLEANUP(json_decref) json_t *corrections = NULL;

		TRY(find_corrections(registration, &corrections));
		if (json_array_size(corrections) > 0)
			return patch(keeper, &registration->mirror, "webhooks", TAKE(corrections));
	}
	return 0;
}

static int store(struct keeper *keeper, const char *what, const struct generation *previous,
		 const struct generation *current, const struct generation *next)
{
	if (!keeper->reconciler.failing)
		log_info(what);
	return patch(keeper, &keeper->secret, "data", identity_data(previous, current, next));
}

static int store_new(struct keeper *keeper, const struct generation *current)
{
	CLEANUP_DONE(generation_done) struct generation made = {0};

	TRY(generation_make(keeper->host, &made));
	return current ? store(keeper, "announcing the next certificate", NULL, current, &made)
		       : store(keeper, "making a certificate", NULL, &made, NULL);
}

static int step(struct reconciler *reconciler)
{
	struct keeper *keeper = CONTAINER_OF(reconciler, struct keeper, reconciler);
	const struct generation *current = slot(keeper, IDENTITY_CURRENT),
				*next = slot(keeper, IDENTITY_NEXT);

	if (!lease_is_held(keeper->context->lease) || !keeper->secret.object || keeper->unreadable)
		return 0;
	if (!current || !certificate_serves(current->certificate, keeper->host))
		return store_new(keeper, NULL);
	if (!keeper_is_published(keeper))
		return publish(keeper);
	keeper->published_ms = keeper->published_ms ?: clock_monotonic_ms();
	keeper->rotation_wanted &= !next;

	const bool under_way = next || slot(keeper, IDENTITY_PREVIOUS);
	const int64_t settle_ms = MIN(SETTLE_MS, keeper->rotate_after_ms / STEPS_PER_ROTATION);
	const int64_t delay_ms = under_way ? keeper->published_ms + settle_ms - clock_monotonic_ms()
				 : keeper->rotation_wanted
					 ? 0
					 : current->created_ms + keeper->rotate_after_ms - clock_wall_ms();

	if (delay_ms > 0) {
		reconciler_wake(reconciler, delay_ms);
		return 0;
	}
	if (next)
		return store(keeper, "switching to the next certificate", current, next, NULL);
	return under_way ? store(keeper, "retiring the previous certificate", NULL, current, NULL)
			 : store_new(keeper, current);
}

int keeper_start(struct keeper *keeper)
{
	keeper->secret.changed = on_secret;
	keeper->reconciler = (struct reconciler){.step = step,
						 .purpose = "keep the certificate and the CA bundles",
						 .client = keeper->context->client};
	return mirror_start(&keeper->secret, keeper->context->client, "/api/v1", keeper->context->namespace,
			    "secrets", CONTROLLER_NAME);
}

int keeper_add(struct keeper *keeper, const struct feature_type *type)
{
	if (keeper->registration_count == ARRAY_SIZE(keeper->registrations))
		return error_set(-E2BIG, "too many features have webhooks");

	CLEANUP(free) char *name = text_format("podfence-%s", type->name);
	struct registration *registration = &keeper->registrations[keeper->registration_count++];

	*registration =
		(struct registration){.mirror.changed = on_registration, .keeper = keeper, .type = type};
	return name ? mirror_start(&registration->mirror, keeper->context->client,
				   "/apis/admissionregistration.k8s.io/v1", NULL,
				   "validatingwebhookconfigurations", name)
		    : error_no_memory();
}

/* While the controller was down, the API server may have shown users a path in its error messages. */
void keeper_leading(struct keeper *keeper)
{
	keeper->rotation_wanted = lease_followed_outage(keeper->context->lease);
	keeper->published_ms = 0;
	reconciler_wake(&keeper->reconciler, 0);
}

void keeper_done(struct keeper *keeper)
{
	reconciler_done(&keeper->reconciler);
	for (size_t i = 0; i < keeper->registration_count; i++)
		mirror_done(&keeper->registrations[i].mirror);
	mirror_done(&keeper->secret);
	identity_done(&keeper->identity);
}
