/* kube-system/aws-auth, as aws-iam-authenticator reads it, and the check of that name. */
#pragma once

#include <stdbool.h>

#include "model/finding.h"
#include "model/object.h"

enum aws_auth_key { AWS_AUTH_ROLES, AWS_AUTH_USERS, AWS_AUTH_ACCOUNTS, AWS_AUTH_KEY_COUNT };

struct aws_auth_entry {
	enum aws_auth_key key;
	/* Its place under that key, from 1. */
	size_t number;
	/* "" when left out. */
	const char *arn, *username;
	/* An array of strings, or NULL. */
	const json_t *groups;
	/* It matches by an SSO permission set, and needs no ARN. */
	bool is_sso;
};

/* Zeroed, it is empty. */
struct aws_auth {
	struct LIST_OF(struct aws_auth_entry) entries;
	/* Each key's array, or NULL; and why it is malformed, which empties it, or NULL. */
	json_t *values[AWS_AUTH_KEY_COUNT];
	char *faults[AWS_AUTH_KEY_COUNT];
	/* From an ARN in lower case to the index of the entry in effect for it. */
	json_t *by_arn;
};

/* Fails only when memory runs out. */
int aws_auth_read(struct aws_auth *auth, const json_t *config_map);
void aws_auth_done(struct aws_auth *auth);

/* A malformed key is not empty. */
bool aws_auth_is_empty(const struct aws_auth *auth);
/* The entry in effect for an ARN, or NULL. */
const struct aws_auth_entry *aws_auth_find(const struct aws_auth *auth, const char *arn);
const char *aws_auth_key_name(enum aws_auth_key key);
/* A field of an entry, or NULL. Go matches its name in any case. */
const json_t *aws_auth_field(json_t *item, const char *name);

/* What follows "arn:PARTITION:SERVICE::ACCOUNT:", or NULL. `service` is ":iam::" or ":sts::". */
const char *aws_auth_arn_resource(const char *arn, const char *service);
/* Whether the entry has a node's username or groups. */
bool aws_auth_is_for_nodes(const struct aws_auth_entry *entry);
/* Whether some kind of node needs the group. */
bool aws_auth_is_node_group(const char *group);

int aws_auth_check(const struct aws_auth *auth, struct origin origin, struct findings *findings);
