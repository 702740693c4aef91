/* The rule in plain C, written from docs/security.md and sharing no code with the programs. */
#pragma once

#include "frames.h"

/* Whether a forwarded frame that has no pass must be dropped. */
bool model_drops(const struct destinations *destinations, const struct frame *frame);
