#include "control/relay.h"

#include <string.h>

static bool trusts(const struct relay *relay, enum identity_slot slot)
{
	const char *certificate = relay->keeper->identity.slots[slot].certificate;

	return !certificate || strstr(relay->authorities, certificate);
}

bool relay_is_stale(const struct relay *relay)
{
	return !text_equal(relay->address, lease_other_address(relay->keeper->context->lease)) ||
	       (relay->address && !(trusts(relay, IDENTITY_CURRENT) && trusts(relay, IDENTITY_NEXT)));
}

int relay_renew(struct relay *relay)
{
	const struct keeper *keeper = relay->keeper;
	const char *address = lease_other_address(keeper->context->lease);

	relay_done(relay);
	if (!address)
		return 0;

	CLEANUP(kube_config_free) struct kube_config *config = calloc(1, sizeof(*config));
	CLEANUP(free) char *authorities = identity_authorities(&keeper->identity);
	CLEANUP(free) char *copy = strdup(address);

	/* An empty proxy keeps $HTTPS_PROXY, which is there for AWS, out of the way. */
	if (!config || !authorities || !copy || !(config->server = text_format("https://%s", address)) ||
	    !(config->tls_server_name = strdup(keeper->host)) || !(config->proxy_url = strdup("")) ||
	    !(config->authority.text = strdup(authorities)))
		return error_no_memory();
	TRY(kube_client_new(keeper->context->loop, TAKE(config), &relay->client));
	relay->address = TAKE(copy);
	relay->authorities = TAKE(authorities);
	return 0;
}

void relay_done(struct relay *relay)
{
	kube_client_free(TAKE(relay->client));
	free(TAKE(relay->address));
	free(TAKE(relay->authorities));
}
