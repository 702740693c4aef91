#pragma once

#include <stdint.h>

/* An unpredictable number in [0, limit), for jitter, seeds and unique names. */
uint64_t random_below(uint64_t limit);
