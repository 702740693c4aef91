#include "rules/cross_check.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "rules/phrase.h"

#define CREDENTIALS "the node's cloud credentials"

bool cross_check_is_tenant(const struct policy *policy, const char *namespace, bool has_pods)
{
	return !policy_exempts_namespace(policy, namespace) &&
	       (has_pods || !IS_ONE_OF(namespace, "kube-public", "kube-node-lease"));
}

/* A label in a file is fixed in that file; in a cluster, with kubectl. */
static int report_namespace(const struct cross_check *check, const struct namespace *namespace,
			    struct finding finding, const char *labels)
{
	finding.fix = namespace->origin.file ? PHRASE("Give the namespace the labels %s", labels)
					     : PHRASE("kubectl label --overwrite namespace %s %s",
						      phrase_shell_word(namespace->name), labels);
	finding.kind = "Namespace";
	finding.namespace = finding.name = namespace->name;
	finding.file = namespace->origin.file;
	finding.line = namespace->origin.line;
	return findings_add(check->findings, &finding);
}

bool cross_check_namespace_has_finding(const struct policy *policy, const struct namespace *namespace,
				       bool has_pods)
{
	return !namespace->terminating && (namespace->level == LEVEL_PRIVILEGED || !namespace->pinned) &&
	       cross_check_is_tenant(policy, namespace->name, has_pods);
}

int cross_check_namespace(const struct cross_check *check, const struct namespace *namespace, bool has_pods)
{
	if (!cross_check_namespace_has_finding(check->policy, namespace, has_pods))
		return 0;

	const char *pin = PHRASE(ENFORCE_VERSION_LABEL "=v1.%u", check->cluster_minor ?: POD_SECURITY_NEWEST);
	const bool open = namespace->level == LEVEL_PRIVILEGED;
	const struct finding unpinned = {
		.check = "psa-unpinned",
		.severity = SEVERITY_LOW,
		.message = "The level has no pinned version, so an upgrade can change which pods it admits",
	};
	const struct finding unenforced = {
		.check = "psa-unenforced",
		.severity = SEVERITY_HIGH,
		.message = PHRASE("The namespace %s, so whoever may create a pod in it can take over a node",
				  namespace->labelled ? "enforces the Pod Security level privileged"
						      : "has no Pod Security enforce label"),
		CHAIN({"create a privileged pod",
		       namespace->labelled ? ENFORCE_LABEL "=privileged" : "no " ENFORCE_LABEL " label",
		       "root on a node"},
		      {"ask the metadata service as the node", NULL, CREDENTIALS}),
	};

	return report_namespace(check, namespace, open ? unenforced : unpinned,
				open ? PHRASE(ENFORCE_LABEL "=baseline %s", pin) : pin);
}

static int report_pod(const struct cross_check *check, const struct pod *pod, struct finding finding)
{
	finding.kind = pod->workload_kind;
	finding.namespace = pod->facts.namespace;
	finding.name = pod->workload_name;
	finding.file = pod->origin.file;
	finding.line = pod->origin.line;
	return findings_add(check->findings, &finding);
}

static int check_level(const struct cross_check *check, const struct pod *pod,
		       const struct namespace *namespace)
{
	const struct pod_security_standard standard = namespace_standard(namespace, check->cluster_minor);
	const uint32_t faults = pod_security_judge(pod->security, standard);
	char description[POD_SECURITY_TEXT_SIZE], remedy[POD_SECURITY_TEXT_SIZE];

	if (!faults)
		return 0;

	const struct finding finding = {
		.check = "psa-violation",
		.severity = pod_security_strictest(pod->security, standard.minor) == LEVEL_PRIVILEGED
				    ? SEVERITY_HIGH
				    : SEVERITY_MEDIUM,
		.message = PHRASE(
			"Breaks the level that its namespace enforces, %s:%s, so new pods will be refused: %s",
			pod_security_level_name(standard.level),
			namespace->pinned ? PHRASE("v1.%u", namespace->pinned_minor) : "latest",
			pod_security_describe(faults, description)),
		.fix = PHRASE("In the pod's spec, %s", pod_security_remedy(faults, remedy)),
	};

	return report_pod(check, pod, finding);
}

static int check_host_network(const struct cross_check *check, const struct pod *pod)
{
	const struct finding held = {
		.check = "host-network",
		.severity = SEVERITY_HIGH,
		.message =
			"Shares the node's network: the guard holds it, but it reaches whatever listens on "
			"the node's loopback, and no NetworkPolicy applies",
		.fix = "Remove hostNetwork: true",
		CHAIN({"connect from the node's network", "hostNetwork: true", "the node's local services"}),
	};
	const struct finding raw = {
		.check = "host-network",
		.severity = SEVERITY_CRITICAL,
		.message = "Shares the node's network and has CAP_NET_RAW, so it can read the node's own "
			   "metadata traffic and send past the guard",
		.fix = "Remove hostNetwork: true; if it needs that, drop NET_RAW in every container",
		CHAIN({"open a packet socket on the node's uplink", "hostNetwork: true, with CAP_NET_RAW",
		       "the node's traffic"},
		      {"read the metadata service's replies", NULL, CREDENTIALS}),
	};

	return pod->powers.host_network ? report_pod(check, pod, pod->powers.net_raw ? raw : held) : 0;
}

static int check_bypass(const struct cross_check *check, const struct pod *pod)
{
	const struct pod_powers *powers = &pod->powers;
	/* Worst first. Each text is completed by `detail`. */
	const struct {
		const char *detail;
		enum severity severity;
		const char *has, *remove, *action, *outcome;
	} ways[] = {
		{powers->privileged ? "" : NULL, SEVERITY_CRITICAL, "a privileged container",
		 "privileged: true", "enter the node's namespaces", "root on the node"},
		{powers->capability, SEVERITY_CRITICAL, "the capability ", "the capability ",
		 "change the node's kernel state", "control of the node"},
		{powers->host_path, SEVERITY_CRITICAL, "a mount of the node's ", "the hostPath volume ",
		 "act through the mount", "control of the node"},
		{powers->network, SEVERITY_HIGH, "its own network interface, through ", "the annotation ",
		 "send from that interface", "a path that misses the node's uplink"},
		{powers->probe_host, SEVERITY_HIGH, "a probe or hook that the kubelet sends to ",
		 "the probe's or hook's host ", "have the kubelet send the request",
		 "a request from the node itself"},
	};
	struct phrase has = {""}, remove = {""};
	__typeof__(&ways[0]) worst = NULL;

	EACH (way, ways) {
		if (!way->detail)
			continue;
		phrase_append(&has, "%s%s%s", worst ? " and " : "", way->has, way->detail);
		phrase_append(&remove, "%s%s%s", worst ? " and " : "", way->remove, way->detail);
		worst = worst ?: way;
	}
	if (!worst)
		return 0;

	const struct finding finding = {
		.check = "guard-bypass",
		.severity = worst->severity,
		.message = PHRASE("No filter on the node can hold this pod: it has %s", has.text),
		.fix = PHRASE("Remove %s; or, if the pod is trusted, exempt it in podfence's policy",
			      remove.text),
		CHAIN({worst->action, PHRASE("%s%s", worst->has, worst->detail), worst->outcome},
		      {"go around the guard", NULL, "the metadata service"}),
	};

	return report_pod(check, pod, finding);
}

static int check_relay(const struct cross_check *check, const struct pod *pod, const struct policy_rule *rule)
{
	static const struct {
		const char *role, *request;
	} relays[] = {
		[RELAY_INGRESS] = {"ingress controller",
				   "route an Ingress to a name that resolves to the metadata service"},
		[RELAY_PROXY] = {"proxy", "send a request through the proxy"},
		[RELAY_SECRETS_OPERATOR] =
			{"secrets operator",
			 "create a Webhook generator or store with the metadata service's URL"},
	};
	char rule_text[POLICY_RULE_TEXT_SIZE];

	if (!pod->powers.relay)
		return 0;

	const struct finding finding = {
		.check = "exempt-relay",
		.severity = SEVERITY_HIGH,
		.message = PHRASE(
			"This %s is exempt from the guard and makes requests for tenants, who can point it at the metadata service",
			relays[pod->powers.relay].role),
		.fix = PHRASE(
			"Add {namespace: %s, pod: '%s%s'} to neverExempt in podfence's policy, beside its default entries",
			pod->facts.namespace, pod->workload_name,
			text_equal(pod->workload_kind, "Pod") ? "" : "-*"),
		CHAIN({relays[pod->powers.relay].request, NULL,
		       PHRASE("a request from %s", pod->facts.workload)},
		      {"pass the guard", PHRASE("exempt: %s", policy_rule_format(rule, rule_text)),
		       CREDENTIALS}),
	};

	return report_pod(check, pod, finding);
}

int cross_check_pod(const struct cross_check *check, const struct pod *pod, const struct namespace *namespace)
{
	if (pod->finished)
		return 0;

	const struct pod_facts *facts = &pod->facts;
	const struct policy_decision decision =
		policy_decide(check->policy, &(struct policy_subject){facts->namespace, facts->name,
								      facts->service_account});

	if (namespace)
		TRY(check_level(check, pod, namespace));
	if (decision.verdict == VERDICT_EXEMPT)
		return check_relay(check, pod, decision.rule);
	if (policy_exempts_namespace(check->policy, facts->namespace))
		return 0;
	TRY(check_host_network(check, pod));
	return check_bypass(check, pod);
}

static int compare_subjects(const struct finding *a, const struct finding *b)
{
	return strcmp(a->check, b->check) ?: strcmp(a->namespace, b->namespace) ?: strcmp(a->name, b->name) ?: strcmp(a->kind, b->kind);
}

static int compare_for_merge(const struct finding *a, const struct finding *b)
{
	return compare_subjects(a, b) ?: (int)b->severity - (int)a->severity ?: strcmp(a->message, b->message) ?: strcmp(a->file ?: "", b->file ?: "");
}

void cross_check_merge(struct findings *findings)
{
	LIST_SORT(findings, compare_for_merge);
	findings_unique(findings, compare_subjects);
	findings_sort(findings);
}
