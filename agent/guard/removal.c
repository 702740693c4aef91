#include "guard/removal.h"

#include <net/if.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "guard/clsact.h"

enum { RETRY_US = 50000 };

DEFINE_CLEANUP(struct if_nameindex, if_freenameindex)

int guard_take_lock(struct store *store, int64_t patience_ms)
{
	const int64_t deadline = clock_monotonic_ms() + patience_ms;

	TRY(store_claim(store));
	while (!TRY(store_try_lock(store))) {
		if (clock_monotonic_ms() >= deadline)
			return error_set(
				-EBUSY,
				"an agent is running on this node, and would put the guard back. Stop it "
				"first: \"helm uninstall\", or delete the DaemonSet");
		usleep(RETRY_US);
	}
	return 0;
}

int guard_outwait_standby(const struct store *store, int64_t patience_ms)
{
	const int64_t deadline = clock_monotonic_ms() + patience_ms;

	while (store_has_standby(store)) {
		if (clock_monotonic_ms() >= deadline)
			return error_set(
				-EBUSY,
				"an installed podfence stands by on this node, and would put the guard back. Stop it "
				"first: \"systemctl disable --now podfence\"");
		usleep(RETRY_US);
	}
	return 0;
}

/* By handle on every device, since a filter has no pin, and another layout's records cannot be read. */
static int remove_filters(void)
{
	CLEANUP(if_freenameindex) struct if_nameindex *devices = if_nameindex();

	if (!devices)
		return error_errno("cannot list the node's devices");
	for (const struct if_nameindex *device = devices; device->if_index; device++)
		TRY_WITH(clsact_remove((int)device->if_index), "%s", device->if_name);
	return 0;
}

int guard_remove(const struct store *store)
{
	TRY(remove_filters());
	TRY(store_remove_layouts(store, true));
	return file_remove_tree(store->top);
}
