/* Who runs the cluster. Their rights are no finding, but a chain may still lead through them. */
#include "base/text.h"
#include "rules/escalation.h"

#define MATCHES_ANY(patterns, name) matches_any(patterns, ARRAY_SIZE(patterns), name)

/* These hold tenants, whatever is bound to them. */
static const char *const crowds[] = {
	"system:authenticated",   "system:authenticated:oauth", "system:cattle:authenticated",
	"system:unauthenticated", "system:anonymous",           RBAC_ACCOUNTS_GROUP,
};

/* The users and groups of Kubernetes and its distributions. */
static const char *const components[] = {
	"system:*",
	"kubeadm:*",
	"eks:*",
	"aks-support",
	"aksService",
	"masterclient",
	"kube-apiserver",
	"kube-apiserver-kubelet-client",
	"k3s-cloud-controller-manager",
	"rke2-cloud-controller-manager",
};

/* The namespaces in which operators that need their cluster-wide rights are installed by default. */
static const char *const platforms[] = {
	"kube-system",     "argocd",           "calico-apiserver", "calico-system",
	"cert-manager",    "external-secrets", "flux-system",      "gatekeeper-system",
	"gke-managed-*",   "gmp-system",       "ingress-nginx",    "istio-system",
	"karpenter",       "kube-flannel",     "kyverno",          "local-path-storage",
	"longhorn-system", "metallb-system",   "rook-ceph",        "tigera-operator",
	"velero",
};

static bool matches_any(const char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (policy_pattern_matches(patterns[i], name))
			return true;
	return false;
}

static bool trusts_namespace(const struct escalation_cluster *cluster, const char *namespace)
{
	return text_equal(namespace, "kube-system") || policy_exempts_namespace(cluster->policy, namespace);
}

static bool trusts_account(const struct escalation_cluster *cluster, const struct rbac_subject *account)
{
	const struct policy_subject any_pod = {account->namespace, "", account->name};

	if (trusts_namespace(cluster, account->namespace) ||
	    policy_decide(cluster->policy, &any_pod).verdict == VERDICT_EXEMPT)
		return true;
	if (text_equal(account->namespace, cluster->agent_namespace) && text_after(account->name, "podfence"))
		return true;
	/* Every pod gets `default`, so it is no operator's own. */
	return !text_equal(account->name, "default") && MATCHES_ANY(platforms, account->namespace);
}

bool escalation_trusts(const struct escalation_cluster *cluster, const struct rbac_subject *subject)
{
	const char *namespace = text_after(subject->name, RBAC_ACCOUNTS_GROUP ":");

	if (subject->kind == RBAC_SERVICE_ACCOUNT)
		return trusts_account(cluster, subject);
	if (subject->kind == RBAC_GROUP && namespace)
		return trusts_namespace(cluster, namespace);
	return !MATCHES_ANY(crowds, subject->name) &&
	       (MATCHES_ANY(components, subject->name) || subject->is_cluster_admin);
}
