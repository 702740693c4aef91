/* Blocking requests whose path is a format. Names that a user typed must be escaped first. */
#pragma once

#include "base/error.h"
#include "kube/blocking.h"
#include "model/object.h"

PRINTF_LIKE(3) int api_get(struct kube_client *client, json_t **object, const char *format, ...);
/* Takes `object`; NULL is taken as a failed allocation. `created` may be NULL. */
PRINTF_LIKE(4)
int api_create(struct kube_client *client, json_t *object, json_t **created, const char *format, ...);
/* With its dependents, in the background. One that is already gone is no error. */
PRINTF_LIKE(2) int api_delete(struct kube_client *client, const char *format, ...);

/* Waits between two looks at something. -EINTR after a signal. */
int api_pause(struct kube_client *client, int64_t ms);
