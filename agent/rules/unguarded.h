/* ran-unguarded: the pods that ran before the guard did. */
#pragma once

#include "model/finding.h"
#include "model/node_status.h"

int unguarded_check(const struct node_status *status, struct findings *findings);
