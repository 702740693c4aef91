#include "rules/aws_auth_edit.h"

#include "unit/checks.h"

#define IAM "arn:aws:iam::111122223333:"
#define NODE_GROUPS "  - system:bootstrappers\n  - system:nodes\n"
#define EC2_NAME "system:node:{{EC2PrivateDNSName}}"
#define SESSION_NAME "system:node:{{SessionName}}"

/* Entries as EKS and eksctl write them. */
#define ENTRY(groups, role, username)                                                                        \
	"- groups:\n" groups "  rolearn: " IAM "role/" role "\n  username: " username "\n"
#define NODE(role) ENTRY(NODE_GROUPS, role, EC2_NAME)
#define FARGATE(role) ENTRY(NODE_GROUPS "  - system:node-proxier\n", role, SESSION_NAME)
#define WINDOWS(role) ENTRY("  - eks:kube-proxy-windows\n" NODE_GROUPS, role, EC2_NAME)
#define ADMIN(role) ENTRY("  - system:masters\n", role, "admin:{{SessionName}}")
#define NODE_AND_MASTER(role) ENTRY(NODE_GROUPS "  - system:masters\n", role, EC2_NAME)
#define NAMING(field, arn) "- {" field ": '" arn "', username: someone, groups: [viewers]}\n"
#define USUAL NODE("nodes") FARGATE("pods") ADMIN("admin")

struct texts {
	const char *roles, *users, *accounts;
	bool is_absent, is_immutable;
};

struct example {
	struct texts before, after;
	/* Some of a refusal, or of a warning. With no refusal it is allowed, and with neither in silence. */
	const char *refusal, *warning;
	const char *user, *required, *rejected;
	/* AWS answered, when the map was `asked_with`, or else as `before`. */
	bool answered;
	enum aws_mode mode;
	const char *node_role, *fargate_role, *access_entry, *asked_with;
};

static json_t *config_map(struct texts texts)
{
	return texts.is_absent ? NULL
			       : json_pack("{s:b, s:{s:s*, s:s*, s:s*}}", "immutable", texts.is_immutable,
					   "data", "mapRoles", texts.roles, "mapUsers", texts.users,
					   "mapAccounts", texts.accounts);
}

static void expect_sentence(const struct strings *sentences, const char *part, size_t number)
{
	bool found = false;

	LIST_EACH (sentence, sentences)
		found |= part && strstr(*sentence, part);
	if (part ? !found : sentences->count > 0)
		fail_msg("example %zu: wanted \"%s\", and got \"%s\"", number, part ?: "",
			 sentences->count ? sentences->items[0] : "");
}

static void describe_cluster(const struct example *example, struct aws_cluster *cluster)
{
	CLEANUP(json_decref)
	json_t *map = config_map(example->asked_with ? (struct texts){.roles = example->asked_with}
						     : example->before);

	cluster->mode = example->mode;
	assert_ok(aws_auth_read(&cluster->map, map));
	if (example->node_role)
		assert_ok(strings_add(&cluster->node_roles, example->node_role));
	if (example->fargate_role)
		assert_ok(strings_add(&cluster->fargate_roles, example->fargate_role));
	if (example->access_entry)
		assert_ok(strings_add(&cluster->access_entries, example->access_entry));
}

static void check(const struct example *example, size_t number)
{
	CLEANUP(json_decref) json_t *before = config_map(example->before);
	CLEANUP(json_decref) json_t *after = config_map(example->after);
	CLEANUP_DONE(aws_auth_policy_done) struct aws_auth_policy policy = {0};
	CLEANUP_DONE(aws_cluster_done) struct aws_cluster cluster = {0};
	CLEANUP_DONE(aws_auth_verdict_done) struct aws_auth_verdict verdict = {0};
	const struct aws_auth_edit edit = {example->user ?: "kubernetes-admin", before, after, &policy,
					   example->answered ? &cluster : NULL};

	if (example->required)
		assert_ok(aws_auth_policy_require(&policy, example->required));
	if (example->rejected)
		assert_ok(aws_auth_policy_reject(&policy, example->rejected));
	describe_cluster(example, &cluster);
	assert_ok(aws_auth_edit_judge(&edit, &verdict));
	expect_sentence(&verdict.refusals, example->refusal, number);
	if (!example->refusal)
		expect_sentence(&verdict.warnings, example->warning, number);
}

/* Examples leave out what they do not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TEST(name, ...)                                                                                      \
	static void name(void **state)                                                                       \
	{                                                                                                    \
		static const struct example examples[] = {__VA_ARGS__};                                      \
                                                                                                             \
		(void)state;                                                                                 \
		EACH (example, examples)                                                                     \
			check(example, (size_t)(example - examples) + 1);                                    \
	}

/* clang-format off */
TEST(allows_ordinary_edits,
	{{USUAL}, {USUAL}},
	{{USUAL}, {USUAL ADMIN("second"), "[]\n"}},
	{{USUAL}, {FARGATE("pods") NODE("nodes")}},
	{{USUAL}, {USUAL NODE("more") WINDOWS("windows")}},
	{{NODE("nodes")}, {WINDOWS("nodes")}},
	{{NODE("nodes")}, {NODE("NODES")}},
	{{NODE("nodes")}, {"\xef\xbb\xbf# nodes\r\n- RoleARN: " IAM "role/nodes\r\n  Username: " EC2_NAME "\r\n"
			   "  Groups: [system:nodes, system:bootstrappers]\r\n"}},
	{{NODE("nodes")}, {"[{\"rolearn\":\"" IAM "role/nodes\",\"username\":\"" EC2_NAME "\","
			   "\"groups\":[\"system:bootstrappers\",\"system:nodes\"]}]"}},
	{{NODE("nodes")}, {NULL, "- {userarn: '" IAM "role/nodes', username: '" EC2_NAME "', "
				 "groups: [system:bootstrappers, system:nodes]}"}},
	{{.is_absent = true}, {NODE("nodes")}})

TEST(refuses_to_lose_the_whole,
	{{USUAL}, {.is_absent = true}, "Deleting it"},
	{{USUAL}, {NULL}, "would be empty"},
	{{USUAL}, {"", "[]\n", "# none\n"}, "would be empty"},
	{{USUAL}, {USUAL " - rolearn: x\n"}, "mapRoles is malformed"},
	{{USUAL}, {USUAL "\t- tab"}, "its line 16"},
	{{USUAL}, {"rolearn: x"}, "not a list"},
	{{USUAL}, {USUAL "- {rolearn: x, groups: system:masters}"}, "groups must be a list"},
	{{USUAL}, {USUAL, "- [unclosed"}, "mapUsers is malformed"},
	{{USUAL}, {USUAL, NULL, "- {id: 1}"}, "mapAccounts is malformed"},
	{{.is_absent = true}, {"- [unclosed"}, "mapRoles is malformed"},
	{{USUAL}, {USUAL, .is_immutable = true}, "immutable"})

TEST(keeps_the_old_maps_node_entries_working,
	{{USUAL}, {FARGATE("pods") ADMIN("admin")}, "node role " IAM "role/nodes would lose its entry"},
	{{USUAL}, {NODE("nodes") ADMIN("admin")}, "Fargate role " IAM "role/pods would lose its entry"},
	{{NODE("nodes")}, {NODE("eks/nodes")}, "would lose its entry"},
	{{NODE("nodes")}, {ENTRY(NODE_GROUPS, "nodes", "system:node:{{EC2PrivateDnsName}}")}, "lose the username " EC2_NAME},
	{{NODE("nodes")}, {ENTRY("  - system:nodes\n", "nodes", EC2_NAME)}, "lose the group system:bootstrappers"},
	{{NODE("nodes")}, {NODE("nodes") "- rolearn: " IAM "role/Nodes\n"}, "and the group system:nodes"},
	{{FARGATE("pods")}, {ENTRY(NODE_GROUPS, "pods", SESSION_NAME)}, "lose the group system:node-proxier"},
	{{FARGATE("pods")}, {NODE("pods")}, "lose the username " SESSION_NAME},
	{{ENTRY(NODE_GROUPS, "hybrid", SESSION_NAME)}, {ADMIN("admin")}, "role/hybrid would lose its entry"},
	{{ENTRY("  - system:nodes\n", "nodes", EC2_NAME)}, {ADMIN("admin")}, "would lose its entry"},
	{{USUAL}, {FARGATE("pods")}, .rejected = IAM "role/nodes"})

TEST(follows_aws,
	{{USUAL}, {NODE("nodes")}, .answered = true, .node_role = IAM "role/nodes"},
	{{USUAL}, {ADMIN("nodes")}, .answered = true},
	{{USUAL}, {FARGATE("pods")}, "AWS lists a node group", .answered = true, .node_role = IAM "role/eks/Nodes"},
	{{USUAL}, {NODE("nodes")}, "AWS lists a Fargate profile", .answered = true, .fargate_role = IAM "role/pods"},
	{{USUAL NODE("new")}, {USUAL}, "after AWS last answered", .answered = true, .asked_with = USUAL},
	{{USUAL ENTRY(NODE_GROUPS, "hybrid", SESSION_NAME)}, {USUAL}, "role/hybrid would lose", .answered = true},
	{{NODE("pods")}, {FARGATE("pods")}, .answered = true, .fargate_role = IAM "role/pods"})

TEST(honours_access_entries_and_the_mode,
	{{USUAL}, {ADMIN("admin")}, .answered = true, .mode = AWS_MODE_API_AND_CONFIG_MAP,
	 .node_role = IAM "role/nodes", .access_entry = IAM "role/eks/nodes"},
	{{USUAL}, {NODE("nodes")}, .required = IAM "role/admin", .answered = true,
	 .mode = AWS_MODE_API_AND_CONFIG_MAP, .access_entry = IAM "role/admin"},
	{{USUAL}, {ADMIN("admin")}, "would lose", .answered = true, .mode = AWS_MODE_API_AND_CONFIG_MAP,
	 .node_role = IAM "role/nodes", .access_entry = IAM "role/other"},
	{{USUAL}, {ADMIN("admin")}, "would lose", .answered = true, .mode = AWS_MODE_CONFIG_MAP,
	 .node_role = IAM "role/nodes", .access_entry = IAM "role/nodes"},
	{{USUAL}, {ADMIN("nodes")}, "more than a node's", .answered = true, .mode = AWS_MODE_API_AND_CONFIG_MAP,
	 .node_role = IAM "role/nodes", .access_entry = IAM "role/nodes"},
	{{USUAL}, {.is_absent = true}, .warning = "no effect", .answered = true, .mode = AWS_MODE_API},
	{{USUAL}, {"- [unclosed"}, .warning = "no effect", .answered = true, .mode = AWS_MODE_API})

TEST(keeps_required_roles_and_users,
	{{USUAL}, {NODE("nodes") FARGATE("pods")}, "in awsAuth.requiredRoles", .required = IAM "role/admin"},
	{{ADMIN("admin")}, {ADMIN("sso/admin")}, "would lose its entry", .required = IAM "role/sso/admin"},
	{{ADMIN("admin")}, {"- {rolearn: '" IAM "role/admin', group: [system:masters]}"}, "all of its groups",
	 .required = IAM "role/admin"},
	{{ADMIN("admin")}, {NULL, NULL, "['111122223333']"}, "would lose its entry", .required = IAM "role/admin"},
	{{USUAL, NAMING("userarn", IAM "user/ops/ci")}, {USUAL, NAMING("userarn", IAM "user/ci")}, "would lose",
	 .required = IAM "user/ops/ci"},
	{{USUAL, NULL, "[111122223333]"}, {USUAL}, "its account in mapAccounts", .required = IAM "user/ci"},
	{{USUAL, NULL, "[111122223333]"}, {USUAL, NULL, "['111122223333']"}, .required = IAM "user/ci"},
	{{ADMIN("admin")}, {NULL, NAMING("userarn", IAM "role/Admin")}, .required = IAM "role/admin"})

#define REJECTS(...) {{USUAL}, {__VA_ARGS__}, "in awsAuth.rejectedRoles", .rejected = IAM "role/team/dev"}

TEST(refuses_rejected_roles_in_any_spelling,
	REJECTS(USUAL ADMIN("dev")),
	REJECTS(USUAL ADMIN("DEV")),
	REJECTS(USUAL ADMIN("other/path/dev")),
	REJECTS(USUAL NAMING("ROLEARN", "ARN:AWS:IAM::111122223333:ROLE/dev")),
	REJECTS(USUAL NAMING("rolearn", " " IAM "role/dev ")),
	REJECTS(USUAL NAMING("rolearn", "arn:aws:sts::111122223333:assumed-role/dev/session")),
	REJECTS(USUAL NAMING("userarn", IAM "role/dev")),
	REJECTS(USUAL "- {x: &arn \"" IAM "role/\\x64ev\", rolearn: *arn}"),
	REJECTS(USUAL, NAMING("userarn", IAM "role/dev")),
	REJECTS(USUAL, NAMING("rolearn", IAM "role/dev")),
	REJECTS(USUAL, NULL, "- '111122223333'"),
	REJECTS(USUAL, NULL, "- 111122223333"),
	{{USUAL}, {USUAL, NULL, "- 012345670123"}, "mapAccounts", .rejected = "arn:aws:iam::012345670123:role/dev"},
	{{USUAL}, {USUAL, NULL, "- 012345678901"}, "mapAccounts", .rejected = "arn:aws:iam::012345678901:role/dev"},
	{{USUAL}, {USUAL, NAMING("userarn", IAM "user/ops/ci")}, "Entry 1 of mapUsers", .rejected = IAM "user/ci"},
	{{USUAL}, {USUAL "- sso: {permissionSetName: Dev, accountID: '111122223333'}"}, "Entry 4 of mapRoles",
	 .rejected = IAM "role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Dev_0123456789abcdef"},
	{{USUAL ADMIN("team/dev")}, {USUAL ADMIN("dev")}, "rejectedRoles", .rejected = IAM "role/dev"},
	{{USUAL}, {USUAL ADMIN("developer") NAMING("rolearn", "arn:aws:iam::444455556666:role/dev"),
		   NAMING("userarn", IAM "user/dev"), "['444455556666']"}, .rejected = IAM "role/dev"})

TEST(refuses_more_than_a_nodes_groups,
	{{NODE("nodes")}, {NODE_AND_MASTER("nodes")}, "more than a node's groups: system:masters"},
	{{NODE("nodes")}, {NODE("nodes") NODE_AND_MASTER("new")}, "role/new would have more"},
	{{NODE("nodes")}, {NODE("nodes") ADMIN("NODES")}, "more than a node's groups: system:masters"},
	{{USUAL}, {NODE("nodes") FARGATE("pods") NODE_AND_MASTER("admin")}, "role/admin would have more"},
	{{USUAL}, {USUAL ADMIN("unmapped")}, "would have more", .answered = true, .node_role = IAM "role/unmapped"},
	{{NODE_AND_MASTER("nodes")}, {ENTRY(NODE_GROUPS "  - system:masters\n  - ops\n", "nodes", EC2_NAME)}, "groups: ops"})

TEST(never_refuses_for_an_old_fault,
	{{NULL}, {""}, .warning = "It is empty"},
	{{.is_absent = true}, {NULL}, .warning = "It is empty"},
	{{USUAL, "- [unclosed"}, {USUAL ADMIN("second"), "- [still unclosed"}, .warning = "mapUsers is malformed"},
	{{"- [unclosed"}, {NODE("nodes")}, .warning = "role/pods has no entry", .answered = true, .fargate_role = IAM "role/pods"},
	{{USUAL}, {USUAL ADMIN("second")}, .warning = "role/absent has no entry", .required = IAM "role/absent"},
	{{USUAL}, {USUAL ADMIN("second")}, .warning = "rejectedRoles", .rejected = IAM "role/admin"},
	{{USUAL, NULL, "[111122223333]"}, {USUAL, "", "['111122223333']"}, .warning = "mapAccounts", .rejected = IAM "role/dev"},
	{{NODE_AND_MASTER("nodes")}, {ADMIN("admin") NODE_AND_MASTER("nodes")}, .warning = "more than a node's"},
	{{NODE_AND_MASTER("nodes")}, {NODE("nodes")}},
	{{NODE("eks/nodes") NODE("nodes")}, {NODE("nodes")}},
	{{NODE("eks/nodes")}, {NODE("nodes")}},
	{{ENTRY(NODE_GROUPS, "nodes", SESSION_NAME)}, {NODE("nodes")}},
	{{ENTRY(NODE_GROUPS, "nodes", "typo")}, {ENTRY(NODE_GROUPS, "nodes", "typo") ADMIN("admin")}, .warning = "cannot join"},
	{{USUAL, .is_immutable = true}, {USUAL, .is_immutable = true}})

TEST(never_refuses_eks,
	{{.is_absent = true}, {NODE("nodes")}, .user = "eks:node-manager"},
	{{USUAL}, {USUAL WINDOWS("windows")}, .user = "eks:node-manager", .rejected = IAM "role/windows"},
	{{USUAL}, {FARGATE("pods")}, .user = "eks:node-manager", .answered = true, .node_role = IAM "role/nodes"},
	{{NODE("nodes")}, {"[]\n"}, .user = "eks:node-manager"},
	{{USUAL}, {NODE("nodes")}, .user = "eks:fargate-manager"},
	{{USUAL}, {NODE("nodes")}, "would lose", .user = "eks:node-manager-2"})
/* clang-format on */

static void refuses_bad_settings(void **state)
{
	static const char *const bad[] = {"",
					  "admin",
					  IAM "role/",
					  IAM "role/*",
					  IAM "role/a b",
					  IAM "group/a",
					  IAM "rooted",
					  "arn:aws:iam::1111:role/a"};
	CLEANUP_DONE(aws_auth_policy_done) struct aws_auth_policy policy = {0};

	(void)state;
	EACH (arn, bad)
		assert_fails(aws_auth_policy_require(&policy, *arn), -EINVAL, "is not the ARN");
	assert_ok(aws_auth_policy_require(&policy, "arn:aws-cn:sts::111122223333:assumed-role/Admin/me"));
	assert_string_equal(policy.required.items[0].arn, "arn:aws-cn:iam::111122223333:role/Admin");
	assert_fails(aws_auth_policy_reject(&policy, "arn:aws-cn:iam::111122223333:role/a/admin"), -EINVAL,
		     "both");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(allows_ordinary_edits),
		cmocka_unit_test(refuses_to_lose_the_whole),
		cmocka_unit_test(keeps_the_old_maps_node_entries_working),
		cmocka_unit_test(follows_aws),
		cmocka_unit_test(honours_access_entries_and_the_mode),
		cmocka_unit_test(keeps_required_roles_and_users),
		cmocka_unit_test(refuses_rejected_roles_in_any_spelling),
		cmocka_unit_test(refuses_more_than_a_nodes_groups),
		cmocka_unit_test(never_refuses_for_an_old_fault),
		cmocka_unit_test(never_refuses_eks),
		cmocka_unit_test(refuses_bad_settings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
