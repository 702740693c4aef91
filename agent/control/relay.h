/* A follower's connections to the leader. */
#pragma once

#include "control/keeper.h"

/* Set `keeper`, and zero the rest. */
struct relay {
	const struct keeper *keeper;
	/* To the leader; NULL while there is none other than this replica. */
	struct kube_client *client;
	/* The address and the certificate that `client` was made for. */
	char *address, *authorities;
};

/* Whether the leader, or a certificate that it may show, is not what `client` was made for. */
bool relay_is_stale(const struct relay *relay);
/* Makes `client` anew. It cancels the calls that are under way, so it is not for their callbacks. */
int relay_renew(struct relay *relay);
void relay_done(struct relay *relay);
