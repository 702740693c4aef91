# shellcheck shell=bash
# The way from the machine onto the node of the lab in $LAB_STATE.

# lab_join_cgroups SUBDIRECTORY: moves this shell there, in each of the lab's hierarchies.
lab_join_cgroups() {
	local directory
	while read -r directory _; do
		echo "$BASHPID" >"$directory/$1/cgroup.procs" || return
	done <"$LAB_STATE/cgroups"
}

# lab_find_process NAME: sets `pid` to the lab's init or keeper, unless it is gone or its id was reused.
lab_find_process() {
	local started fields
	[[ -s $LAB_STATE/$1.pid ]] && read -r pid started <"$LAB_STATE/$1.pid" &&
		read -ra fields 2>/dev/null <"/proc/$pid/stat" && [[ ${fields[21]} == "$started" ]]
}

# lab_record_process NAME: notes this shell's id and start time, as the machine's /proc shows them.
lab_record_process() {
	local fields
	read -ra fields </proc/self/stat
	echo "${fields[0]} ${fields[21]}" >"$LAB_STATE/$1.pid"
}

lab_environment() {
	local sanitizer="exitcode=99:log_path=$LAB_STATE/sanitizer/report"
	export LAB_SOURCE LAB_STATE LAB_TOOLS LAB_K8S LAB_TIMEOUT no_proxy='*' NO_PROXY='*'
	export PATH="$LAB_SOURCE/bin:$LAB_TOOLS:$LAB_K8S:$PATH:/usr/sbin:/sbin"
	export KUBECONFIG=$LAB_HOME/admin.conf KUBECACHEDIR=$LAB_HOME/cache
	export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}$sanitizer" UBSAN_OPTIONS="print_stacktrace=1:$sanitizer"
}

# lab_enter COMMAND...: replaces this shell with the command, on the node.
lab_enter() {
	local pid
	if [[ -e $LAB_STATE/guest && -e $LAB_STATE/sealed && -e /guest/exchange/command ]]; then
		lab_environment
		exec "$@"
	fi
	lab_find_process init || die "no lab is running in $LAB_STATE"
	[[ -e $LAB_STATE/sealed && ! /proc/$pid/ns/net -ef /proc/self/ns/net ]] ||
		die "NOT SEALED: refusing to run anything in $LAB_STATE"
	lab_join_cgroups system || die "cannot join the lab's cgroups"
	lab_environment
	exec nsenter --target "$pid" --mount --pid --uts --ipc --net --cgroup env --chdir "$PWD" "$@"
}
