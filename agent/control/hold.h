/* New nodes: keeps guarded pods off a node until its agent has been ready, and removes the startup taint. */
#pragma once

#include "control/feature.h"

#define HOLD_STARTUP_TAINT "podfence/not-ready"

struct hold_options {
	/* 0 holds nothing. */
	int64_t hold_ms;
	bool remove_taint;
};

int hold_new(const struct feature_context *context, struct hold_options options, struct feature **feature);
