/* The webhook port: checks who calls, and takes each review to its feature, here or on the leader. */
#pragma once

#include "control/keeper.h"

struct reception;

int reception_new(const struct keeper *keeper, struct reception **reception);
/* Drops the reviews that are still open. Free the features before it, and the server after. */
void reception_free(struct reception *reception);

struct http_gate *reception_gate(struct reception *reception);
int reception_add(struct reception *reception, struct feature *feature);
void reception_leader_changed(struct reception *reception);
bool reception_is_idle(const struct reception *reception);
void reception_write_metrics(const struct reception *reception, FILE *out);
