/* The names of what `podfence verify` creates, by which its calls are told from a tenant's. */
#pragma once

#include <stdbool.h>

#define VERIFY_PREFIX "podfence-verify-"
/* For a policy that exempts or observes podfence-*. */
#define VERIFY_OTHER_PREFIX "verify-podfence-"

bool verify_owns_namespace(const char *namespace);
/* A pod's name alone counts only where it is exempt, or any tenant could hide behind it. */
bool verify_owns_pod(const char *namespace, const char *name, bool exempt);
