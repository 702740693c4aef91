/* Pieces that the reports of report/fleet_report.h share. */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "model/policy.h"

/* "5m ago", or "" for 0. Returns `text`. */
const char *fleet_text_age(int64_t wall_ms, char text[2 * CLOCK_TEXT_SIZE]);
/* Null for an empty text, and NULL when memory runs out. */
json_t *fleet_json_text(const char *text);
/* As the policy spells it. */
json_t *fleet_json_rule(const struct policy_rule *rule);
