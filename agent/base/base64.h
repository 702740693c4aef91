/* Text to base64 and back, as Secrets and kubeconfigs hold it. Each gives a new string. */
#pragma once

int base64_encode(const char *text, char **encoded);
/* -EINVAL for what is not base64. */
int base64_decode(const char *encoded, char **text);
