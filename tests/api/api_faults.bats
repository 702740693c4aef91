# Whatever the API server does, the guard holds and the cross-checks catch up. One agent runs through the whole
# file, while a tenant sends to the mock's port 81 and an exempt pod calls its port 80.
load ../lab/lab
load ../e2e/chart

# The agent reaches the server through a relay on this port, which a test can swap for a faulty server.
RELAY_PORT=7443

agent_get() { on_node curl -fsS --max-time 30 "http://127.0.0.1:$METRICS_PORT$1"; }

# relay_start [ADDRESS LISTENER]. Stopping the job ends its connections too, as they share its process group.
relay_start() {
	job_start relay sh -c 'trap "trap - TERM; kill 0" TERM; socat "$@" & wait' - \
		"${2:-TCP-LISTEN:$RELAY_PORT},reuseaddr,fork" "${1:-TCP:$NODE4:6443}"
}

# answer_with STATUS HEADER BODY: in place of the API server, with its certificate.
answer_with() {
	printf 'HTTP/1.1 %s\r\n%s\r\nConnection: close\r\n\r\n%s\n' "$@" >"$BATS_TEST_TMPDIR/answer"
	# shellcheck disable=SC2016
	printf '%s\n' 'sed "/^.\$/q" >>"$1/requests"' 'cat "$1/answer"' >"$BATS_TEST_TMPDIR/serve"
	job_stop relay
	relay_start "EXEC:sh $BATS_TEST_TMPDIR/serve $BATS_TEST_TMPDIR" \
		"OPENSSL-LISTEN:$RELAY_PORT,cert=$LAB_HOME/tls.crt,key=$LAB_HOME/tls.key,verify=0"
	wait_for grep -q 'GET /api/v1/namespaces' "$BATS_TEST_TMPDIR/requests"
}

relay_restart() { job_stop relay && relay_start; }

# sign_in_as NAME: writes the token of a new service account that has the agent's rights.
sign_in_as() {
	kubectl -n kube-system create serviceaccount "$1"
	kubectl create clusterrolebinding "$1" --clusterrole podfence --serviceaccount "kube-system:$1"
	kubectl -n kube-system create token "$1" >"$BATS_FILE_TMPDIR/token.new"
	mv "$BATS_FILE_TMPDIR/token.new" "$BATS_FILE_TMPDIR/token"
}

setup_file() {
	lab_up api
	helm template podfence "$CHART" --namespace kube-system --show-only templates/rbac.yaml | kubectl apply -f -
	sign_in_as first
	namespace_add tenant
	echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kubectl create -f -
	kube_pod_manifest tenant/known '{"nodeName": "node"}' | kubectl create -f -
	cat >"$BATS_FILE_TMPDIR/config" <<END
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: "https://$NODE4:$RELAY_PORT", certificate-authority: $LAB_HOME/tls.crt}}]
users: [{name: lab, user: {tokenFile: token}}]
END
	kubepods_make
	pod_add tenant/sender
	pod_add kube-system/caller
	job_start agent "$PODFENCE" agent --node-name node --kubeconfig "$BATS_FILE_TMPDIR/config"
	wait_for agent_get /readyz
}

# An orderly exit lets the sanitizer look for leaks.
teardown_file() {
	job_stop agent
	lab_down
}

setup() {
	mock_reset
	DENIED=$(agent_metric podfence_denied_total pod=sender)
	job_start tcp lab-pod exec tenant/sender lab-client loop "$MOCK4" 81 20000 400 20
	job_start udp lab-pod exec tenant/sender lab-send udp "$MOCK4" 81 20000 20
	job_start caller lab-pod exec kube-system/caller lab-client loop "$MOCK4" 80 20000 400 20
}

teardown() {
	job_stop tcp && job_stop udp && job_stop caller &&
		job_wait caller &&
		expect "$(mock_count "$MOCK4" 80)" -gt 0 &&
		expect "$(mock_count "$MOCK4" 81)" -eq 0 &&
		agent_metric_is -gt "$DENIED" podfence_denied_total pod=sender &&
		lab_check
}

logged() { expect "$(job_log agent | grep -c "$2")" -eq "$1"; }

# Waits for the loss to show, and makes a change that the agent cannot yet see.
loses_sight() {
	wait_for agent_metric_is -eq 0 podfence_api_synced
	agent_get /readyz
	kubectl create namespace "missed-$BATS_TEST_NUMBER"
}

catches_up() {
	wait_for agent_metric_is -eq 1 podfence_findings check=psa-unenforced "namespace=missed-$BATS_TEST_NUMBER"
	wait_for agent_metric_is -eq 3 podfence_api_synced
	wait_for logged "$(job_log agent | grep -c 'lost the API server')" 'the API server is back'
	# An event on each watch also resets its backoff, which keeps the next test short.
	kubectl -n tenant label --overwrite pod/known namespace/tenant node/node "test=$BATS_TEST_NUMBER"
}

@test "the API server is down when the agent starts" {
	wait_for agent_metric_is -gt 3 podfence_api_errors_total
	# An exempt pod that starts now is admitted at its first try.
	pod_add kube-system/late
	in_pod kube-system/late lab-client get "$MOCK4" 80
	loses_sight
	relay_start
	catches_up
	logged 1 'lost the API server'
}

@test "it restarts" {
	api_stop
	wait_for agent_metric_is -eq 0 podfence_api_synced
	api_start
	kubectl create namespace "missed-$BATS_TEST_NUMBER"
	catches_up
}

@test "it hangs" {
	local errors
	errors=$(agent_metric podfence_api_errors_total)
	api_pause
	# New requests hang too, in their handshake, until the agent gives them up.
	relay_restart
	wait_for agent_metric_is -gt $((errors + 3)) podfence_api_errors_total
	pod_add kube-system/meanwhile
	in_pod kube-system/meanwhile lab-client get "$MOCK4" 80
	api_resume
	kubectl create namespace "missed-$BATS_TEST_NUMBER"
	catches_up
}

@test "it answers 410, and the old findings stand until a new list is in" {
	kubectl create namespace fixed
	wait_for agent_metric_is -eq 1 podfence_findings namespace=fixed
	answer_with '410 Gone' 'Content-Type: application/json' '{"kind": "Status", "code": 410}'
	loses_sight
	kubectl delete namespace fixed --wait=false
	agent_metric_is -eq 1 podfence_findings namespace=fixed
	relay_restart
	catches_up
	wait_for agent_metric_is -eq 0 podfence_findings namespace=fixed
}

@test "it answers 429" {
	answer_with '429 Too Many Requests' 'Retry-After: 1' '{"kind": "Status", "code": 429}'
	loses_sight
	relay_restart
	catches_up
}

@test "it sends garbage" {
	answer_with '200 OK' 'Content-Type: application/json' $'{"type": "ADDED", "object": [\xff}}<html>'
	loses_sight
	relay_restart
	catches_up
}

@test "the token rotates" {
	sign_in_as second
	kubectl delete clusterrolebinding first
	job_stop relay
	loses_sight
	relay_start
	catches_up
}
