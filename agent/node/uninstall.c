#include "node/uninstall.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "guard/programs.h"
#include "guard/removal.h"
#include "node/boot_unit.h"

/* Longer than a deleted agent pod takes to stop. */
enum { PATIENCE_MS = 10000 };

int uninstall_node(const char *bpffs, const char *host_root)
{
	CLEANUP_DONE(store_done) struct store store = STORE_CLOSED;

	TRY(programs_check_capabilities());
	TRY(store_open(&store, bpffs));
	TRY(guard_take_lock(&store, PATIENCE_MS));
	/* The unit goes first, or its agent would put the guard back. */
	TRY(boot_unit_remove(host_root));
	TRY(guard_outwait_standby(&store, PATIENCE_MS));
	return guard_remove(&store);
}
