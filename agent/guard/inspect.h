/* The guard's state, read from its pins. It needs no agent. */
#pragma once

#include "guard/store.h"
#include "model/node_status.h"

/* -ENOENT when this layout has pinned nothing. The problem is the one that the agent last found. */
int inspect_status(const struct store *store, struct node_status *status);
/* Asks the kernel whether the programs are in place, for when no agent does. */
int inspect_verify(const struct store *store, struct node_status *status);
/* Only the problem, which is empty if there is none. Another layout cannot be read, and is taken to hold. */
void inspect_problem(const struct store *store, char problem[PROBLEM_SIZE]);
