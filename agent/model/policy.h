/* The administrator's policy: who may reach the guarded destinations. docs/policy.md has the format. */
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/list.h"
#include "model/destination.h"

enum { POLICY_SIZE_LIMIT = 128 * 1024, POLICY_HASH_SIZE = 17, POLICY_RULE_TEXT_SIZE = 640 };

enum policy_mode { POLICY_ENFORCE, POLICY_OBSERVE, POLICY_DISABLED };
enum verdict { VERDICT_GUARDED, VERDICT_OBSERVED, VERDICT_EXEMPT, VERDICT_COUNT };

/* Each field but `reason` is a pattern in which * stands for any text. NULL matches everything. */
struct policy_rule {
	char *namespace, *service_account, *pod, *reason;
};

struct policy_rules LIST_OF(struct policy_rule);

struct policy {
	enum policy_mode mode;
	struct strings observe;
	struct policy_rules exempt, never_exempt;
	/* Guarded besides the cloud's own. */
	struct destinations destinations;
	/* Of the meaning, so that comments and layout do not change it. */
	char hash[POLICY_HASH_SIZE];
};

/* Who asks. `service_account` is NULL until the API server has named it. */
struct policy_subject {
	const char *namespace, *pod, *service_account;
};

struct policy_decision {
	enum verdict verdict;
	/* The rule of `exempt` that admits the subject, or of `never_exempt` that bars it; else NULL. */
	const struct policy_rule *rule;
};

/* An empty text gives the default policy. Errors start with "NAME:LINE: ". */
int policy_parse(const char *name, const char *text, size_t size, struct policy **policy);
/* With a NULL path, the default policy. */
int policy_read(const char *path, struct policy **policy);
void policy_free(struct policy *policy);
DEFINE_CLEANUP(struct policy, policy_free)

struct policy_decision policy_decide(const struct policy *policy, const struct policy_subject *subject);
/* Whether whoever may create pods in a namespace can make one that is exempt. */
bool policy_may_exempt_in(const struct policy *policy, const char *namespace);
/* Whether a namespace is exempt as a whole, and so no tenant's. */
bool policy_exempts_namespace(const struct policy *policy, const char *namespace);

bool policy_pattern_matches(const char *pattern, const char *text);
/* "namespace datadog, service account agent". Returns `text`. */
const char *policy_rule_format(const struct policy_rule *rule, char text[POLICY_RULE_TEXT_SIZE]);
const char *policy_mode_name(enum policy_mode mode);
const char *verdict_name(enum verdict verdict);
