#include "guard/uplinks.h"

#include "base/log.h"
#include "base/text.h"
#include "guard/clsact.h"
#include "guard/tcx.h"

static int release(const struct store *store, const struct maps *maps, const struct uplink_record *uplink)
{
	if (uplink->hook == TC_HOOK_TCX)
		TRY(link_remove((struct link_name){store->links, FENCE_LINK, uplink->ifindex}));
	else
		TRY(clsact_remove((int)uplink->ifindex));
	MAPS_DELETE(maps, MAP_UPLINKS, &uplink->ifindex);
	return 0;
}

static int keep(const struct store *store, const struct maps *maps, const struct device *device,
		const struct programs *programs, uint64_t *repairs)
{
	const struct program program = device->ethernet ? programs->fence : programs->fence_ip;
	struct uplink_record uplink = {.ifindex = (uint32_t)device->ifindex};
	const bool known = MAPS_GET(maps, MAP_UPLINKS, &uplink.ifindex, &uplink);

	/* Recorded before it is attached, so that no kill leaves a fence that nobody knows of. */
	if (!known || !text_equal(uplink.name, device->name)) {
		uplink.hook = tcx_is_supported(device->ifindex) ? TC_HOOK_TCX : TC_HOOK_CLSACT;
		TEXT_COPY(uplink.name, device->name);
		TRY(MAPS_PUT(maps, MAP_UPLINKS, &uplink.ifindex, &uplink));
	}

	const bool attached =
		TRY(uplink.hook == TC_HOOK_TCX ? tcx_keep_first(store->links, device->ifindex, program)
					       : clsact_keep_first(device->ifindex, program));

	if (attached && known) {
		++*repairs;
		log_warn("the fence was removed or overtaken, and is first again", "device", device->name);
	}
	return 0;
}

/* An earlier agent's uplinks stay uplinks. */
static int adopt_recorded(const struct store *store, const struct maps *maps, const struct devices *devices)
{
	CLEANUP_DONE(uplink_records_done) struct uplink_records recorded = {0};

	TRY(MAPS_LIST(maps, MAP_UPLINKS, &recorded));
	LIST_EACH (uplink, &recorded) {
		struct device *device = devices_find(devices, (int)uplink->ifindex);

		if (device)
			device->uplink = true;
		else
			TRY(release(store, maps, uplink));
	}
	return 0;
}

int uplinks_keep(const struct store *store, const struct maps *maps, const struct devices *devices,
		 const struct programs *programs, uint64_t *repairs)
{
	char failure[PROBLEM_SIZE];
	int result = adopt_recorded(store, maps, devices);

	TEXT_COPY(failure, error_message());
	LIST_EACH (device, devices_list(devices)) {
		const int status = device->uplink ? keep(store, maps, device, programs, repairs) : 0;

		/* A device that has just gone is no failure. */
		if (status < 0 && status != -ENODEV && result != -EEXIST) {
			result = error_wrap(status, "cannot fence %s", device->name);
			TEXT_COPY(failure, error_message());
		}
	}
	return result < 0 ? error_set(result, "%s", failure) : 0;
}

int uplinks_release(const struct store *store, const struct maps *maps)
{
	CLEANUP_DONE(uplink_records_done) struct uplink_records recorded = {0};

	TRY(MAPS_LIST(maps, MAP_UPLINKS, &recorded));
	LIST_EACH (uplink, &recorded)
		TRY(release(store, maps, uplink));
	return 0;
}

bool uplink_is_fenced(const struct store *store, const struct uplink_record *uplink)
{
	return uplink->hook == TC_HOOK_TCX ? tcx_is_first(store->links, (int)uplink->ifindex)
					   : clsact_is_first((int)uplink->ifindex);
}
