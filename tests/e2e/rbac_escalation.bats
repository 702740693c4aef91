#!/usr/bin/env bats
# Each kind of chain, on a whole node: the steps are taken as that user, and the printed fix ends them.
# shellcheck disable=SC2317 # way_out calls the steps
load ../lab/lab
load rbac

ENFORCE=pod-security.kubernetes.io/enforce

setup_file() {
	lab_up
	echo "exempt: [{namespace: kube-system}, {namespace: 'infra-*'}]" >"$BATS_FILE_TMPDIR/policy.yaml"
	local name
	for name in team-a team-b open; do namespace_add $name; done
	kubectl label namespace team-a team-b $ENFORCE=baseline
	kubectl -n team-a create serviceaccount ci
	kubectl -n team-b create serviceaccount deployer
	kubectl -n team-a create rolebinding admins --clusterrole admin --user alice
	kubectl create clusterrolebinding operators --clusterrole cluster-admin --user root --group operators
	kubectl -n kube-system create configmap aws-auth
	kubectl -n kube-system create deployment dns --image "$LAB_IMAGE" --replicas 0
	helm install podfence "$LAB_PROJECT/deploy/chart" -n kube-system --no-hooks --set nodeSelector.absent=label
	kube_pod_start kube-system/system
	kube_pod_start team-a/build '{"serviceAccountName": "ci"}'
}

# arm_account NAMESPACE/NAME: lets it create pods in kube-system, also when an earlier test's fix ended that.
arm_account() {
	kubectl -n kube-system delete clusterrole,rolebinding "${1#*/}" --ignore-not-found
	give "$1" kube-system "$(rule create '' pods)"
}

@test "a stock cluster, the chart, its administrators and a namespace's admin give no finding" {
	no_finding
	refused try_pod team-a '{"hostPID": true}' kubectl --as alice
	refused kubectl --as alice label namespace team-a $ENFORCE-
}

@test "create a pod in an exempt namespace" {
	give runner kube-system "$(rule create '' pods)"
	way_out runner 'create pods in kube-system' try_pod kube-system '{}' kubectl --as runner
}

@test "change one workload in an exempt namespace" {
	give patcher kube-system "$(rule get,patch apps deployments dns)"
	steps() { kubectl --as patcher -n kube-system set env deployment/dns "MINE=$RANDOM"; }
	way_out patcher 'patch deployments named dns in kube-system' steps
}

@test "enter an exempt pod" {
	give visitor kube-system "$(rule get '' pods,pods/exec)"
	way_out visitor 'get pods/exec in kube-system' kubectl --as visitor -n kube-system exec system -- true
}

@test "add a container to an exempt pod" {
	give debugger kube-system "$(rule get '' pods)" "$(rule patch '' pods/ephemeralcontainers)"
	way_out debugger 'patch pods/ephemeralcontainers in kube-system' \
		kubectl --as debugger -n kube-system debug system --profile general --image "$LAB_IMAGE" -- true
}

@test "run a privileged pod in a namespace with no level" {
	kubectl -n open create rolebinding admins --clusterrole admin --user olga
	way_out olga 'create pods in open' try_pod open '{"hostPID": true}' kubectl --as olga
}

@test "relabel one's own namespace, also through its subresources" {
	give labeller team-b "$(rule get '' namespaces)" "$(rule patch '' namespaces)"
	give stater team-b "$(rule get '' namespaces,namespaces/status)" "$(rule patch '' namespaces/status)"
	give finisher team-b "$(rule update '' namespaces/finalize)"
	write() {
		local value=v$RANDOM
		kubectl get namespace team-b -o json | jq --arg value $value '.metadata.labels.mine = $value' |
			kubectl --as "$@" && kubectl get namespace -l mine=$value -o name | grep team-b
	}
	way_out labeller 'patch namespaces named team-b' write labeller patch namespace team-b --patch-file /dev/stdin
	way_out stater 'patch namespaces/status named team-b' \
		write stater patch namespace team-b --subresource status --patch-file /dev/stdin
	way_out finisher 'update namespaces/finalize named team-b' \
		write finisher replace --raw /api/v1/namespaces/team-b/finalize -f -
}

@test "create a namespace that an exempt pattern matches" {
	give founder - "$(rule create '' namespaces)"
	way_out founder 'create namespaces named infra-*' kubectl --as founder create namespace infra-mine
}

@test "edit podfence's policy, or aws-auth" {
	give editor kube-system "$(rule get,patch '' configmaps podfence)"
	give mapper kube-system "$(rule get,patch '' configmaps aws-auth)"
	way_out editor 'patch configmaps named podfence in kube-system' \
		kubectl --as editor -n kube-system patch configmap podfence -p '{"data": {"policy.yaml": "mode: observe"}}'
	way_out mapper 'patch configmaps named aws-auth in kube-system' \
		kubectl --as mapper -n kube-system patch configmap aws-auth -p '{"data": {"mapUsers": "[]"}}'
}

@test "read the cluster's Secrets, or those of kube-system" {
	give reader - "$(rule list '' secrets)"
	give peeker kube-system "$(rule get '' secrets)"
	way_out reader 'list secrets' kubectl --as reader get secrets -A
	way_out peeker 'get secrets in kube-system' kubectl --as peeker -n kube-system get secret podfence-metrics
}

@test "a namespace's admin takes an account's token from a pod" {
	arm_account team-a/ci
	steps() {
		try_pod team-a '{"serviceAccountName": "ci"}' kubectl --as alice &&
			try_pod kube-system '{}' with_token "$(kubectl --as alice -n team-a exec build -- \
				cat /var/run/secrets/kubernetes.io/serviceaccount/token)"
	}
	way_out alice 'create pods in team-a; create pods in kube-system' steps
}

@test "mint a token, then impersonate a second account" {
	arm_account team-b/deployer
	give minter team-a "$(rule create '' serviceaccounts/token relay)"
	kubectl -n team-a create serviceaccount relay
	give team-a/relay team-b "$(rule impersonate '' serviceaccounts)"
	steps() {
		try_pod kube-system '{}' with_token "$(kubectl --as minter -n team-a create token relay)" \
			--as system:serviceaccount:team-b:deployer
	}
	way_out minter 'create serviceaccounts/token named relay in team-a; impersonate serviceaccounts in team-b; create pods in kube-system' steps
}

@test "have a token written into a Secret" {
	arm_account team-b/deployer
	give keeper team-b "$(rule create,get '' secrets)"
	echo '{"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token", "metadata": {"name": "mine",
		"annotations": {"kubernetes.io/service-account.name": "deployer"}}}' >"$BATS_TEST_TMPDIR/secret.json"
	wait_for kubectl --as keeper -n team-b create -f "$BATS_TEST_TMPDIR/secret.json"
	steps() {
		try_pod kube-system '{}' with_token \
			"$(kubectl --as keeper -n team-b get secret mine -o 'jsonpath={.data.token}' | base64 -d)"
	}
	way_out keeper 'create and read a token Secret in team-b; create pods in kube-system' steps
}

@test "mint a token for a controller, or for any account" {
	give forger kube-system "$(rule create '' serviceaccounts/token job-controller)"
	give anyone - "$(rule create '' serviceaccounts/token)"
	steps() {
		local token
		token=$(kubectl --as "$1" -n kube-system create token job-controller) &&
			try_pod kube-system '{}' with_token "$token"
	}
	way_out forger 'create serviceaccounts/token named job-controller in kube-system; create pods in kube-system' \
		steps forger
	way_out anyone 'create serviceaccounts/token' steps anyone
}

@test "bind any role, or one that leads out" {
	local bindings
	bindings=$(rule create "$RBAC" rolebindings,clusterrolebindings)
	kubectl -n team-b create role powerful --verb delete --resource resourcequotas
	give binder team-b "$bindings" "$(rule bind "$RBAC" clusterroles)"
	give picker team-b "$bindings" "$(rule bind "$RBAC" roles)"
	give delegate - "$bindings" "$(rule bind "$RBAC" clusterroles edit)"
	take() { kubectl --as "$1" -n team-b create "$2" mine --user "$1" "$3" --dry-run=server; }
	way_out binder 'bind clusterroles in team-b' take binder rolebinding --clusterrole=cluster-admin
	way_out picker 'bind roles in team-b' take picker rolebinding --role=powerful
	way_out delegate 'bind clusterroles named edit; create pods in kube-system' \
		take delegate clusterrolebinding --clusterrole=edit
}

@test "escalate a Role, or a ClusterRole" {
	give climber team-b "$(rule create,escalate "$RBAC" roles)"
	give soarer - "$(rule create,escalate "$RBAC" clusterroles)"
	steps() { kubectl --as "$1" -n team-b create "$2" mine --verb patch --resource namespaces --dry-run=server; }
	way_out climber 'escalate roles in team-b' steps climber role
	way_out soarer 'escalate clusterroles' steps soarer clusterrole
}

@test "impersonate anyone, or one administrator" {
	kubectl -n team-b create serviceaccount mimic
	kubectl -n team-b create serviceaccount double
	give team-b/mimic - "$(rule impersonate '' users,groups)"
	give team-b/double - "$(rule impersonate '' users root)"
	steps() { with_token "$(kubectl -n team-b create token "$1")" "${@:2}" get secrets -A; }
	way_out mimic 'impersonate users' steps mimic --as nobody --as-group system:masters
	way_out double 'impersonate users named root; use any verb on any resource' steps double --as root
}

@test "request and approve a client certificate" {
	local group=certificates.k8s.io request
	give signer - "$(rule create,get $group certificatesigningrequests)" \
		"$(rule update $group certificatesigningrequests/approval)" "$(rule approve $group signers "'kubernetes.io/*'")"
	request=$(openssl req -new -newkey ed25519 -nodes -keyout /dev/null -subj /CN=root | base64 -w0)
	steps() {
		kubectl --as signer create -o name -f - <<-EOF | on_node xargs kubectl --as signer certificate approve
			apiVersion: $group/v1
			kind: CertificateSigningRequest
			metadata: {generateName: mine-}
			spec: {request: $request, signerName: kubernetes.io/kube-apiserver-client, usages: [client auth]}
		EOF
	}
	way_out signer 'update certificatesigningrequests/approval' steps
}

@test "reach the kubelet with get alone" {
	give prober - "$(rule get '' nodes/proxy)"
	way_out prober 'get nodes/proxy' kubectl --as prober get --raw /api/v1/nodes/node/proxy/pods
}

@test "create a hostPath volume, or a webhook" {
	local group=admissionregistration.k8s.io
	give mounter - "$(rule create '' persistentvolumes)"
	give mutator - "$(rule create $group mutatingwebhookconfigurations)"
	give validator - "$(rule create $group validatingwebhookconfigurations)"
	try_object() {
		printf 'apiVersion: %s\nkind: %s\nmetadata: {name: mine}\n%s\n' "${@:2}" |
			kubectl --as "$1" create --validate=false --dry-run=server -f -
	}
	way_out mounter 'create persistentvolumes' try_object mounter v1 PersistentVolume \
		'spec: {hostPath: {path: /}, capacity: {storage: 1}, accessModes: [ReadWriteOnce]}'
	way_out mutator 'create mutatingwebhookconfigurations' try_object mutator $group/v1 MutatingWebhookConfiguration
	way_out validator 'create validatingwebhookconfigurations' try_object validator $group/v1 ValidatingWebhookConfiguration
}

@test "a label folds ExternalSecrets into admin" {
	kubectl create -f "$BATS_TEST_DIRNAME/../cli/rbac/external-secrets.yaml"
	steps() {
		kubectl --as alice create --validate=false --dry-run=server -f - <<-EOF
			apiVersion: external-secrets.io/v1
			kind: ExternalSecret
			metadata: {name: mine, namespace: team-a}
		EOF
	}
	way_out external-secrets-edit 'aggregate into admin and edit; create externalsecrets' steps
}
