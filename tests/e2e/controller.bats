#!/usr/bin/env bats
# The chart's controller on a real node, which joins after the chart is installed. Each test goes on from the last.
load ../lab/lab
load chart

export CHART_CONTROLLER=true
SELECTOR=app.kubernetes.io/name=podfence,app.kubernetes.io/component=controller
TOLERATES_ALL='{"tolerations": [{"operator": "Exists"}]}'
# The agent is late, since its pod waits for this directory.
LATE=(--set hostPaths.podLogs=/run/late)

setup_file() {
	lab_up
	chart_load_image
	namespace_add tenant
	chart_apply "${LATE[@]}"
	kubectl delete node node
	kubelet_restart
	wait_for kubectl taint node node podfence/not-ready=:NoSchedule
	controller_wait
}

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || { kubectl get pods -A && kubectl -n kube-system logs -l $SELECTOR --tail 30 --prefix; }
	lab_check
}

controller_wait() { kubectl -n kube-system rollout status deployment/podfence-controller --timeout "${LAB_TIMEOUT}s"; }
controller_pods() { kubectl -n kube-system get pods -l $SELECTOR -o name; }
was_refused() { kubectl -n tenant get events -o 'jsonpath={..message}' | grep 'node node is new'; }
is_untainted() { [[ $(kubectl get node node -o 'jsonpath={.spec.taints}') != *podfence* ]]; }

answers() {
	on_node curl -sS http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1" | jq -e '.data.result | length > 0'
}

@test "a pod that tolerates everything waits for a late agent, and its first packet is already dropped" {
	wait_for is_refused_by_name
	kube_pod_manifest tenant/eager "$TOLERATES_ALL" lab-client get "$MOCK4" 81 | kubectl create -f -
	wait_for was_refused
	kube_pod_in tenant/eager Pending
	run ! is_untainted
	run -2 on_node "$PODFENCE" denials
	[[ $output == *'node: its agent is not running: PodInitializing'* ]]

	on_node ln -s /var/log/pods /run/late
	wait_for kube_pod_in tenant/eager 'Failed|Succeeded'
	expect "$(mock_count "$MOCK4" 81)" -eq 0
	kube_pod_start kube-system/control '{"nodeName": "node"}' lab-client get "$MOCK4" 80
	wait_for kube_pod_in kube-system/control Succeeded
	wait_for is_untainted
}

is_refused_by_name() {
	kube_pod_manifest tenant/pinned '{"nodeName": "node"}' | kubectl create --dry-run=server -f - 2>&1 | grep 'node node is new'
}

@test "its pods meet the restricted level, and Prometheus scrapes the findings with what the chart ships" {
	kubectl label namespace tenant pod-security.kubernetes.io/enforce=restricted
	kubectl -n kube-system get deployment podfence-controller -o json |
		jq '{apiVersion: "v1", kind: "Pod", metadata: {name: "copy"},
			spec: (.spec.template.spec | del(.serviceAccount, .serviceAccountName, .priorityClassName))}' |
		kubectl -n tenant create --dry-run=server -f -

	agent_token >"$BATS_FILE_TMPDIR/token"
	# shellcheck disable=SC2016
	yq --arg token "$BATS_FILE_TMPDIR/token" --arg kubeconfig "$LAB_HOME/admin.conf" '.global.scrape_interval = "1s" |
		.scrape_configs[0] |= (.authorization.credentials_file = $token | .kubernetes_sd_configs[0].kubeconfig_file = $kubeconfig)' \
		"$CHART/files/controller-scrape-config.yaml" >"$BATS_FILE_TMPDIR/prometheus.json"
	job_start prometheus prometheus --config.file "$BATS_FILE_TMPDIR/prometheus.json" \
		--web.listen-address 127.0.0.1:9090 --storage.tsdb.path "$LAB_HOME/prometheus"
	wait_for answers 'sum(up{job="podfence-controller"}) == 2 and sum(podfence_controller_leader) == 1'
	wait_for answers 'podfence_findings{job="podfence-controller", check="psa-unenforced", namespace="default"}'
	answers 'podfence_audit_errors == 0'
	job_stop prometheus
}

are_gone() { ! controller_pods | grep -Fx "$1"; }

@test "no request fails during a rolling upgrade" {
	local before token path
	webhook_path() { kubectl get validatingwebhookconfiguration podfence-new-nodes -o 'jsonpath={..service.path}'; }
	before=$(controller_pods) path=$(webhook_path)
	token=$(kubectl config view --raw -o 'jsonpath={.users[0].user.token}')
	kube_pod_manifest default/pinned '{"nodeName": "absent"}' >"$BATS_TEST_TMPDIR/pod.json"
	# Only the controller refuses this pod, so a call that fails shows as 201.
	job_start requests curl -s --rate 20/s --oauth2-bearer "$token" --cacert "$LAB_HOME/tls.crt" -o /dev/null \
		-w '%{stderr}%{http_code}\n' --json "@$BATS_TEST_TMPDIR/pod.json" \
		"https://$NODE4:6443/api/v1/namespaces/default/pods?dryRun=All&fieldManager=[1-12000]"

	chart_apply "${LATE[@]}" --set quotas.enabled=true,awsAuth.enabled=true
	controller_wait
	wait_for are_gone "$before"
	job_running requests
	job_stop requests
	job_log requests | sort | uniq -c
	expect "$(job_log requests | sort -u)" = 403
	expect "$(webhook_path)" = "$path"
}

objects() {
	kubectl get secrets,leases,configmaps,services,deployments,poddisruptionbudgets,resourcequotas -A -o name
	kubectl get roles,rolebindings,clusterroles,clusterrolebindings,validatingwebhookconfigurations -A -o name
}

is_left() { objects | grep -E "$1"; }
is_not_left() { ! is_left "$1"; }

@test "quotas and aws-auth refuse through kubectl, either replica reaches the leader, and one can be turned off" {
	local path address
	kubectl -n default create quota tenant-quota --hard cpu=10
	kubectl label namespace tenant podfence/parent=default
	run -1 kubectl -n tenant create quota tenant-quota --hard cpu=11
	[[ $output == *'exceeded quota of "default" for requests.cpu: asked 11'* ]]
	run -1 kubectl -n kube-system create configmap aws-auth --from-literal 'mapRoles=['
	[[ $output == *'"aws-auth.podfence.internal" denied the request'*mapRoles* ]]

	# Only the leader answers this webhook.
	path=$(kubectl get validatingwebhookconfiguration podfence-quotas -o 'jsonpath={.webhooks[-1].clientConfig.service.path}')
	for address in $(kubectl -n kube-system get pods -l $SELECTOR -o 'jsonpath={.items[*].status.podIP}'); do
		on_node curl -sk "https://$address:9443$path" --json '{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"request": {"uid": "1", "operation": "DELETE", "resource": {"resource": "pods"}}}' | jq -en input.response.allowed
	done

	chart_apply "${LATE[@]}" --set quotas.enabled=true
	is_not_left podfence-aws-auth
	wait_for kubectl -n kube-system create configmap aws-auth --from-literal 'mapRoles=['
}

@test "uninstalling leaves nothing of it" {
	wait_for is_left tenant-quota-allocated
	is_left '^lease.*podfence'
	helm uninstall podfence --namespace kube-system --no-hooks
	wait_for is_not_left 'podfence|tenant-quota-allocated'
	is_left 'tenant-quota$'
}
