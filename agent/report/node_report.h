/* One node's status, for Prometheus, for programs and for people. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "model/finding.h"
#include "model/node_status.h"

void node_report_metrics(FILE *out, const struct node_status *status);
/* The document that docs/metrics.md describes, or NULL when memory runs out. */
json_t *node_report_json(const struct node_status *status, const struct findings *findings);
/* Prints that document, which may have come from a running agent. */
int node_report_table(FILE *out, const json_t *document);
