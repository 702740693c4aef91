/* Keeps the identity: every replica follows the Secret, and the leader fills it, rotates it, and writes it
 * into the webhook configurations. */
#pragma once

#include "base/http_server.h"
#include "control/identity.h"
#include "control/lease.h"
#include "control/reconciler.h"

enum { KEEPER_FEATURE_LIMIT = 8 };

struct registration {
	struct mirror mirror;
	struct keeper *keeper;
	const struct feature_type *type;
};

/* Set the first fields, and zero the rest. */
struct keeper {
	const struct feature_context *context;
	/* The name or address by which the API server calls. */
	const char *host;
	int64_t rotate_after_ms;
	struct http_server *server;

	struct identity identity;
	struct mirror secret;
	struct registration registrations[KEEPER_FEATURE_LIMIT];
	size_t registration_count;
	struct reconciler reconciler;
	/* Since when all configurations have held the identity, or 0. */
	int64_t published_ms;
	bool rotation_wanted, unreadable;
};

int keeper_start(struct keeper *keeper);
int keeper_add(struct keeper *keeper, const struct feature_type *type);
void keeper_leading(struct keeper *keeper);
void keeper_done(struct keeper *keeper);

/* Whether every configuration that exists has the present bundle and paths. */
bool keeper_is_published(const struct keeper *keeper);
