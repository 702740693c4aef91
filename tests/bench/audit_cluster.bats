#!/usr/bin/env bats
# `podfence audit` beside kubectl, on a real API server with 1,000 pods and then 10,000.
#   make all lab-tools && sudo bats tests/bench/audit_cluster.bats
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}
load ../lab/lab
load large_cluster
load measure

setup_file() { large_cluster_up; }

@test "1,000 and 10,000 pods" {
	local pods dump=$BATS_TEST_TMPDIR/pods.json
	large_cluster_create 500 0
	for pods in 1000 10000; do
		large_cluster_create 500 "$pods"
		kubectl get pods -A -o json --show-managed-fields >"$dump"
		echo "$(grep -c '^            "kind": "Pod"' "$dump") pods, $(wc -c <"$dump") bytes" >&3
		on_node "$PODFENCE" audit | tail -n 1 >&3
		MEASURE_THROUGH=on_node measure 'kubectl get pods -A -o json' 2 'kubectl get pods -A -o json'
		MEASURE_THROUGH=on_node measure 'podfence audit' 3 "$PODFENCE audit"
		measure 'podfence audit -f pods.json' 2 "$PODFENCE audit -f $dump"
	done
}
