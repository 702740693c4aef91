# shellcheck shell=bash
# What bats files use the lab through: `load ../lab/lab`. docs/testing.md lists the functions.
! declare -F bats_require_minimum_version >/dev/null || bats_require_minimum_version 1.5.0
# shellcheck source=tests/lab/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"
# shellcheck source=tests/lab/enter.sh
source "$LAB_SOURCE/enter.sh"
export PODFENCE=${PODFENCE:-$LAB_PROJECT/build/asan/podfence}

# ---- the lab

# lab_up [bare|api], in setup_file. The lab is this file's alone, and ends with it.
lab_up() {
	LAB_STATE=$(mktemp -u "${LAB_STATE:-${TMPDIR:-/tmp}/podfence-lab}.XXXXXX")
	export LAB_STATE
	LAB_OWNER=$$ "$LAB_SOURCE/lab" up "$@"
}

lab_down() {
	local clean=0
	lab_check || clean=$?
	"$LAB_SOURCE/lab" down && return "$clean"
}

# Fails if a sanitizer has reported since the last check. GCC's UBSan ignores log_path, so jobs' logs count too.
lab_check() {
	local report reports
	mapfile -t reports < <(
		compgen -G "$LAB_STATE/sanitizer/report.*"
		grep -ls --include '*.log' -d skip ': runtime error: .*[^"]$' "$LAB_STATE"/log/* |
			grep -v '/\(kube[^/]*\|etcd\|containerd\)\.log$'
	)
	for report in "${reports[@]}"; do
		echo "a sanitizer reported, in $report:"
		tail -n 100 "$report"
		: >"$report"
		[[ $report == *.log ]] || rm "$report"
	done >&2
	((${#reports[@]} == 0))
}

# A file that defines its own teardown ends it with lab_check.
teardown() { lab_check; }
teardown_file() { lab_down; }

on_node() { (lab_enter "$@"); }

# expect ACTUAL OPERATOR EXPECTED: as test(1), but says what it saw.
expect() {
	test "$@" || {
		echo "expected \"$1\" $2 \"$3\"" >&2
		return 1
	}
}

# ---- background processes

job_start() { on_node lab-job start "$@"; }
job_stop() { on_node lab-job stop "$@"; }
job_wait() { on_node lab-job wait "$@"; }
job_signal() { on_node lab-job signal "$@"; }
job_running() { on_node lab-job running "$@"; }
job_pid() { on_node lab-job pid "$@"; }
job_log() { cat "$LAB_STATE/log/$1.log"; }
job_cpu_ns() { on_node sh -c "cat /proc/$(job_pid "$1")/task/*/schedstat" | awk '{sum += $1} END {printf "%.0f", sum}'; }

# ---- the mock

mock_reset() { on_node lab-cloud reset; }
mock_count() { on_node lab-cloud count "$@"; }
mock_frames() { on_node lab-cloud frames "$@"; }
mock_add() { on_node lab-cloud add "$@"; }
in_cloud() { on_node lab-cloud exec "$@"; }

# ---- bare pods

kubepods_make() { on_node lab-kubepods make "$@"; }
kubepods_remove() { on_node lab-kubepods remove; }
kubepods_path() { on_node lab-kubepods path; }
pod_add() { on_node lab-pod add "$@"; }
pod_get() { on_node lab-pod get "$@"; }
pod_remove() { on_node lab-pod remove "$@"; }
in_pod() { on_node lab-pod exec "$@"; }

# ---- Kubernetes

kubectl() { on_node kubectl "$@"; }
helm() { on_node helm "$@"; }
image_load() { on_node lab-image load "$@"; }

api_stop() { job_stop kube-apiserver KILL; }
api_start() { job_start kube-apiserver && wait_for kubectl get --raw /readyz; }
api_restart() { api_stop && api_start; }
api_pause() { job_signal kube-apiserver STOP; }
api_resume() { job_signal kube-apiserver CONT; }

kubelet_restart() {
	job_stop kubelet && job_start kubelet && wait_for on_node curl -fsS http://127.0.0.1:10248/healthz
}

# namespace_add NAME: returns once pods can be created in it.
namespace_add() {
	kubectl create namespace "$1" >/dev/null &&
		wait_for kubectl -n "$1" get serviceaccount/default configmap/kube-root-ca.crt
}

# kube_pod_manifest NAMESPACE/NAME [SPEC [COMMAND...]]: a pod of the test image. SPEC is JSON, merged in.
kube_pod_manifest() {
	# shellcheck disable=SC2016
	local program='{apiVersion: "v1", kind: "Pod", metadata: {namespace: $namespace, name: $name}, spec: ({
		restartPolicy: "Never", terminationGracePeriodSeconds: 1,
		containers: [{name: "main", image: $image, command: ($command | split("\u001f")[1:])}]} * $spec)}'
	local command='' word
	for word in "${@:3}"; do command+=$'\x1f'$word; done
	jq -n --arg namespace "${1%/*}" --arg name "${1#*/}" --arg image "$LAB_IMAGE" --argjson spec "${2:-"{}"}" \
		--arg command "$command" "$program"
}

# kube_pod_start NAMESPACE/NAME [SPEC [COMMAND...]]: returns once the pod runs, or has run.
kube_pod_start() {
	kube_pod_manifest "$@" | kubectl create -f - >/dev/null && wait_for kube_pod_in "$1" 'Running|Succeeded|Failed'
}

# kube_pod_in NAMESPACE/NAME PHASES
kube_pod_in() {
	kubectl -n "${1%/*}" get pod "${1#*/}" -o 'jsonpath={.status.phase}' | grep -Ex "$2"
}

in_kube_pod() { kubectl -n "${1%/*}" exec "${1#*/}" -- "${@:2}"; }
