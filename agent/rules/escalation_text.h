/* A way out in words. Each function adds to `text`, and returns all of it. */
#pragma once

#include "rules/escalation_graph.h"
#include "rules/phrase.h"

/* "run a pod in kube-system, which is exempt from the guard", of a way out. */
const char *escalation_claim_text(const struct move *move, struct phrase *text);
/* "create pods in team-a". */
const char *escalation_action_text(const struct graph_edge *edge, struct phrase *text);
const char *escalation_grant_text(const struct graph_edge *edge, struct phrase *text);
/* Where the step leads. `next` is the step after it, or NULL. */
const char *escalation_outcome_text(const struct graph_edge *edge, const struct graph_edge *next,
				    struct phrase *text);
