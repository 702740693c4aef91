/* The rights that can lead out of a namespace, and which of them a role holds. */
#pragma once

#include "rules/rbac.h"

/* What a right lets its holder do. Where that leads depends on where it is bound: escalation_moves.h. */
enum effect {
	EFFECT_EVERYTHING,
	EFFECT_RUN_POD,
	EFFECT_EXTEND_POD,
	EFFECT_ENTER_POD,
	EFFECT_BECOME_ACCOUNT,
	EFFECT_TOKEN_SECRET,
	EFFECT_READ_SECRETS,
	EFFECT_EDIT_CONFIG_MAP,
	EFFECT_CREATE_NAMESPACE,
	/* From here on, a right is at fault wherever it is bound. */
	EFFECT_RELABEL,
	EFFECT_BIND_CLUSTER_ROLE,
	EFFECT_BIND_ROLE,
	EFFECT_ESCALATE_CLUSTER_ROLE,
	EFFECT_ESCALATE_ROLE,
	EFFECT_BECOME_USER,
	EFFECT_BECOME_GROUP,
	EFFECT_CERTIFICATE,
	EFFECT_KUBELET,
	EFFECT_HOST_VOLUME,
	EFFECT_MUTATE,
	EFFECT_VALIDATE,
	EFFECT_COUNT
};

enum { WAY_VERB_LIMIT = 3 };

struct way {
	enum effect effect;
	/* Its objects are outside any namespace, so a RoleBinding does not grant it. */
	bool cluster_wide;
	/* Any one of them will do. */
	const char *verbs[WAY_VERB_LIMIT];
	const char *group, *resource, *subresource;
};

/* A way that a rule opens. If the rule names objects, it is open for those alone. */
struct power {
	const struct way *way;
	const char *verb;
	const struct rbac_rule *rule;
};

struct powers LIST_OF(struct power);

/* Appends them, the most direct first. */
int powers_of_role(const struct rbac_role *role, struct powers *powers);
/* Whether a request that uses it can carry no object's name. */
bool power_needs_no_name(const struct power *power);
/* The verb by which a rule opens a way, or NULL. */
const char *way_opened_by(const struct way *way, const struct rbac_rule *rule);
