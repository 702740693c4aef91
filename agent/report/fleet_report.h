/* The results of the commands that span a cluster. docs/rollout.md and docs/verify.md describe them. */
#pragma once

#include "model/denials.h"
#include "model/verification.h"

int denials_report_table(FILE *out, const struct denials *denials);
int denials_report_json(FILE *out, const struct denials *denials);
/* Chart values: the policy's exemptions, and one more for each caller's service account. */
int denials_report_values(FILE *out, const struct denials *denials);

/* `program` is how the user runs podfence. */
void pod_story_report_text(FILE *out, const struct pod_story *story, const char *program);
int pod_story_report_json(FILE *out, const struct pod_story *story);

int verification_report_table(FILE *out, const struct verification *verification);
int verification_report_json(FILE *out, const struct verification *verification);

/* Names the nodes, if any: those that podfence cannot run on, and under `heading` the others. */
void node_gaps_report(FILE *out, const struct node_gaps *gaps, const char *heading);
