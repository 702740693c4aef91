#include "base/random.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

uint64_t random_below(uint64_t limit)
{
	uint64_t value;

	/* It fails only on kernels far older than the ones supported. */
	if (getentropy(&value, sizeof(value)) < 0)
		abort();
	return limit ? value % limit : 0;
}
