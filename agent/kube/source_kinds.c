#include "kube/source.h"

#define RBAC_KIND(name, plural)                                                                              \
	{                                                                                                    \
		.group = "rbac.authorization.k8s.io", .kind = name,                                          \
		.query.path = "/apis/rbac.authorization.k8s.io/v1/" plural                                   \
	}
#define POD_KIND(api_group, name, collection)                                                                \
	{                                                                                                    \
		.group = api_group, .kind = name, .query = {                                                 \
			.path = collection,                                                                  \
			.unused_arrays = unused_in_pods                                                      \
		}                                                                                            \
	}
#define SECRETS_KIND(name, plural)                                                                           \
	{                                                                                                    \
		.group = "external-secrets.io", .kind = name, .query.path = plural, .is_custom = true        \
	}

static const char *const unused_in_pods[] = {
	"managedFields",
	"env",
	"envFrom",
	"command",
	"tolerations",
	"sources",
	"containerStatuses",
	"initContainerStatuses",
	"topologySpreadConstraints",
	NULL,
};

const struct source_kind source_rbac_kinds[] = {
	RBAC_KIND("ClusterRole", "clusterroles"),
	RBAC_KIND("ClusterRoleBinding", "clusterrolebindings"),
	RBAC_KIND("Role", "roles"),
	RBAC_KIND("RoleBinding", "rolebindings"),
	{0},
};

const struct source_kind source_audit_kinds[] = {
	{.group = "", .kind = "Namespace", .query = {.path = "/api/v1/namespaces", .metadata_only = true}},
	{.group = "", .kind = "Node", .query = {.path = "/api/v1/nodes", .metadata_only = true}},
	{.group = "",
	 .kind = "ConfigMap",
	 .query = {.path = "/api/v1/configmaps", .field_selector = "metadata.name=podfence"}},
	{.group = "",
	 .kind = "ConfigMap",
	 .query = {.path = "/api/v1/namespaces/kube-system/configmaps",
		   .field_selector = "metadata.name=aws-auth"}},
	{.group = "", .kind = "ResourceQuota", .query.path = "/api/v1/resourcequotas"},
	{.group = "", .kind = "LimitRange", .query.path = "/api/v1/limitranges"},
	POD_KIND("", "Pod", "/api/v1/pods"),
	POD_KIND("", "PodTemplate", "/api/v1/podtemplates"),
	POD_KIND("", "ReplicationController", "/api/v1/replicationcontrollers"),
	POD_KIND("apps", "ReplicaSet", "/apis/apps/v1/replicasets"),
	POD_KIND("apps", "Deployment", "/apis/apps/v1/deployments"),
	POD_KIND("apps", "StatefulSet", "/apis/apps/v1/statefulsets"),
	POD_KIND("apps", "DaemonSet", "/apis/apps/v1/daemonsets"),
	POD_KIND("batch", "Job", "/apis/batch/v1/jobs"),
	POD_KIND("batch", "CronJob", "/apis/batch/v1/cronjobs"),
	SECRETS_KIND("ClusterSecretStore", "clustersecretstores"),
	SECRETS_KIND("SecretStore", "secretstores"),
	SECRETS_KIND("ExternalSecret", "externalsecrets"),
	{0},
};
