# shellcheck shell=bash
# measure LABEL RUNS SHELL_COMMAND: prints the run with the least CPU time. Exit status 1, a finding, is fine.
measure() {
	local run times=$BATS_TEST_TMPDIR/times
	: >"$times"
	for ((run = 0; run < $2; run++)); do
		${MEASURE_THROUGH:-} /usr/bin/time -qao "$times" -f '%U %S %e %M' bash -c "exec $3 >/dev/null" || (($? == 1))
	done
	awk -v label="$1" 'NR == 1 || $1 + $2 < cpu { cpu = $1 + $2; wall = $3; memory = $4 / 1024 }
		END { printf "%-44s %6.2f s CPU %6.2f s wall %6.0f MiB\n", label, cpu, wall, memory }' "$times" >&3
}
