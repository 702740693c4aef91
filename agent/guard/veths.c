#include "guard/veths.h"

#include "base/clock.h"
#include "base/error.h"
#include "guard/ledger.h"

enum { PATIENCE_MS = 20 * MS_PER_SECOND };

int veths_expect(const struct maps *maps, int ifindex)
{
	struct owner_record owner = {.source.ifindex = (uint32_t)ifindex, .pending_ms = clock_monotonic_ms()};

	return MAPS_GET(maps, MAP_OWNERS, &owner.source, &owner)
		       ? 0
		       : MAPS_PUT(maps, MAP_OWNERS, &owner.source, &owner);
}

static bool leads_to(const struct device *device, const struct pod_facts *pod)
{
	for (size_t i = 0; i < pod->address_count; i++)
		if (IN6_ARE_ADDR_EQUAL(&pod->addresses[i], &device->pod_ipv4) ||
		    IN6_ARE_ADDR_EQUAL(&pod->addresses[i], &device->pod_ipv6))
			return true;
	return false;
}

int veths_learn(const struct maps *maps, const struct devices *devices, const struct pod_facts *pod)
{
	LIST_EACH (device, devices_list(devices)) {
		const struct pf_source source = {.ifindex = (uint32_t)device->ifindex};
		struct owner_record owner;

		if (leads_to(device, pod) && MAPS_GET(maps, MAP_OWNERS, &source, &owner) && owner.pending_ms)
			TRY(ledger_assign(maps, source, pod->uid));
	}
	return 0;
}

int veths_sweep(const struct maps *maps, const struct devices *devices)
{
	CLEANUP_DONE(accounts_done) struct accounts accounts = {0};

	TRY(accounts_read(maps, &accounts));
	LIST_EACH (account, &accounts) {
		const struct owner_record *owner = &account->owner;

		if (!owner->pending_ms)
			continue;

		const bool gone = !devices_find(devices, (int)owner->source.ifindex);

		if (account->has_tally && (gone || clock_monotonic_ms() - owner->pending_ms > PATIENCE_MS))
			TRY(ledger_assign(maps, owner->source, ""));
		else if (gone)
			ledger_close(maps, &owner->source);
	}
	return 0;
}
