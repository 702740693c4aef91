/* Roles, bindings and questions from a seed. They share a small vocabulary, so that many questions come close
 * to a rule. */
#pragma once

#include "rules/rbac.h"

void generate_seed(unsigned short seed);
/* A new array of Namespaces, roles and bindings, in an order in which they can be created. */
json_t *generate_objects(void);
void generate_question(struct rbac_identity *identity, struct rbac_request *request);
