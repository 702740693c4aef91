# shellcheck shell=bash
# Taking and printing figures: `load ../lab/lab`, then `load measure`.

# report WHAT SIZE FIGURE [PEER FIGURE]: one line of results. An empty figure is a measurement that failed.
report() {
	[[ $3 && ${5-none} ]] || return
	printf '%-28s | %-19s | %-44s | %s\n' "$1" "$2" "$3" "${4:+$4: $5}" >&3
}

# For awk: a time to three figures.
SPAN='function span(us) { return us < 999500 ? sprintf("%.3g ms", us / 1e3) : sprintf("%.3g s", us / 1e6) }'

# cost RUNS COMMAND...: on the node. The times are the least of the runs, and the memory is the peak.
cost() {
	on_node lab-cost "$@" | awk "$SPAN"' { printf "%s, CPU %s, %.0f MiB", span($1), span($2), $3 / 1024 }'
}

# Of the seconds on standard input.
percentiles() {
	sort -n | awk "$SPAN"' { us[NR] = $1 * 1e6 } END {
		if (NR) printf "median %s", span(us[int((NR + 1) / 2)])
		if (NR >= 100) printf ", p99 %s", span(us[int(NR * 0.99)])
	}'
}

# latency COUNT URL [CURL_OPTION...]: of calls over one connection, 200 a second at most.
latency() {
	local times
	times=$(on_node curl -sSfk --fail-early --rate 200/s -H Expect: -o /dev/null -w '%{time_total}\n' "${@:3}" \
		"$2?n=[1-$1]") && percentiles <<<"$times"
}

# Of the job's first thread, which in the controller answers the reviews.
cpu_us() { on_node cat "/proc/$(job_pid "$1")/schedstat" | awk '{ printf "%d", $1 / 1000 }'; }

peak_memory() { on_node cat "/proc/$(job_pid "$1")/status" | awk '$1 == "VmHWM:" { printf "%.1f MiB", $2 / 1024 }'; }

# reviews COUNT FEATURE FILE: the latency of an AdmissionReview that is allowed, and the controller's CPU for each.
reviews() {
	local url before figure
	url=$(controller_url "$2")
	on_node curl -sSfk --json "@$3" "$url" | jq -e .response.allowed >/dev/null || return
	before=$(cpu_us controller-1)
	figure=$(latency "$1" "$url" --json "@$3") &&
		echo "$figure, CPU $((($(cpu_us controller-1) - before) / $1)) us"
}

# The floor for those: the same client and server, with no TLS and no work.
bare_calls() { latency "$1" http://127.0.0.1:9761/healthz; }
