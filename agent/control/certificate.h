#pragma once

#include <stdbool.h>

/* A self-signed server certificate for a DNS name or an IP address, and its key, as new PEM strings. */
int certificate_make(const char *host, char **certificate, char **key);
/* Whether it is for that host, and valid now. */
bool certificate_serves(const char *certificate, const char *host);
