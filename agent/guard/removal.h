#pragma once

#include <stdint.h>

#include "guard/store.h"

/* Makes a boot unit yield, and waits for any other agent to exit; -EBUSY if it does not. */
int guard_take_lock(struct store *store, int64_t patience_ms);
/* Waits for every boot unit to exit; -EBUSY if one does not. */
int guard_outwait_standby(const struct store *store, int64_t patience_ms);
/* Under the lock: detaches every program and removes every pin, of any layout. */
int guard_remove(const struct store *store);
