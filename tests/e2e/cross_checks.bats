# The cross-checks and Events, from the chart's agent on a whole node.
load ../lab/lab
load chart

PSA=pod-security.kubernetes.io

setup_file() { chart_up; }

# finds COUNT CHECK NAMESPACE [LABEL=VALUE...]
finds() { wait_for agent_metric_is -eq "$1" podfence_findings "check=$2" "namespace=$3" "${@:4}"; }

# container_with FIELDS: a pod spec whose one container has them.
container_with() { echo "\"containers\": [{\"name\": \"main\", \"image\": \"$LAB_IMAGE\", $1}]"; }

# describes POD TEXT
describes() { kubectl -n "${1%/*}" describe pod "${1#*/}" | grep -E "$2"; }

event_field() { kubectl -n "$1" get events --field-selector source=podfence -o "jsonpath={.items[*].$2}"; }

event_count_exceeds() { (($(event_field "$1" count) > $2)); }

@test "a namespace is reported until it enforces a pinned level" {
	kubectl create namespace labels
	finds 1 psa-unenforced labels severity=high
	kubectl label namespace labels "$PSA/enforce=baseline"
	finds 1 psa-unpinned labels
	finds 0 psa-unenforced labels
	kubectl label namespace labels "$PSA/enforce-version=v1.34"
	finds 0 psa-unpinned labels
	kubectl label --overwrite namespace labels "$PSA/enforce=privileged"
	finds 1 psa-unenforced labels
	kubectl delete namespace labels --wait=false
	finds 0 psa-unenforced labels
	finds 0 psa-unenforced kube-system
}

@test "a hostNetwork pod is reported, and is worse with CAP_NET_RAW" {
	namespace_add hosts
	kube_pod_start hosts/raw '{"hostNetwork": true}'
	kube_pod_start hosts/held \
		"{\"hostNetwork\": true, $(container_with '"securityContext": {"capabilities": {"drop": ["ALL"]}}')}"
	finds 1 host-network hosts name=raw severity=critical
	finds 1 host-network hosts name=held severity=high
	finds 0 host-network kube-system
	kubectl -n hosts delete pods --all --wait=false
	finds 0 host-network hosts
}

@test "a running pod is reported while it breaks its namespace's level" {
	namespace_add tightened
	kube_pod_start tightened/root
	kubectl label namespace tightened "$PSA/enforce=restricted"
	finds 1 psa-violation tightened name=root
	kubectl label --overwrite namespace tightened "$PSA/enforce=baseline"
	finds 0 psa-violation tightened
}

@test "a pod that no filter can hold is reported until it is gone" {
	namespace_add bypass
	kube_pod_start bypass/admin "{$(container_with '"securityContext": {"capabilities": {"add": ["SYS_ADMIN"]}}')}"
	finds 1 guard-bypass bypass name=admin severity=critical
	kubectl -n bypass delete pod admin --wait=false
	finds 0 guard-bypass bypass
}

@test "kubectl describe explains a denial, also for a static pod" {
	namespace_add static
	mock_reset
	kube_pod_manifest static/sdk '{}' lab-client loop "$MOCK4" 80 100 100 1000 |
		on_node tee "$LAB_HOME/manifests/sdk.json" >/dev/null
	wait_for describes static/sdk-node "Warning +MetadataDenied .*\"lab-client\" was denied .*$MOCK4.*workload identity"
	on_node rm "$LAB_HOME/manifests/sdk.json"
	expect "$(mock_count "$MOCK4" 80)" -eq 0
}

@test "a looping pod has one Event, written a few times" {
	local started=$SECONDS
	namespace_add looping
	kube_pod_start looping/sdk '{}' lab-client loop "$MOCK4" 80 100000 120 2
	wait_for describes looping/sdk 'Warning +MetadataDenied'
	wait_for event_count_exceeds looping "$(event_field looping count)"
	expect "$(event_field looping reason)" = MetadataDenied
	agent_metric_is -gt 100 podfence_denied_total namespace=looping

	# The server replays every write. The agent's pause is never under 10 s.
	local writes
	writes=$(kubectl get --raw '/api/v1/namespaces/looping/events?watch=1&resourceVersion=1&timeoutSeconds=1' |
		grep -c MetadataDenied)
	expect "$writes" -ge 2
	expect "$writes" -le $(((SECONDS - started) / 10 + 2))
}
