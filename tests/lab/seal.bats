#!/usr/bin/env bats
# The lab refuses to work when it is not sealed, reports sanitizers, and leaves nothing behind.
load lab

setup() { lab_up bare; }
teardown() { "$LAB_SOURCE/lab" down; }
teardown_file() { :; }

is_gone() {
	[[ ! -e $1 ]]
}

# The breach is imitated with a namespace that the lab has no name for. That one is sealed too.
@test "a link into an unknown namespace breaks the seal, and then nothing runs" {
	job_start outsider unshare --net sh -c 'echo ready; exec sleep 600'
	wait_for grep -q ready "$LAB_STATE/log/outsider.log"
	on_node lab-seal
	in_cloud ip link add stray type veth peer name far netns "$(job_pid outsider)"
	run -1 on_node lab-seal
	[[ $output == *'NOT SEALED: stray@'*'leads out of the lab' ]]
	run -1 on_node true
	[[ $output == *'NOT SEALED'* ]]
}

@test "a namespace shared with the caller breaks the seal" {
	on_node readlink /proc/self/ns/net >>"$LAB_STATE/caller"
	run -1 on_node lab-seal
	[[ $output == *'NOT SEALED: the node shares a namespace with its caller' ]]
}

@test "the node cannot change the machine's configuration" {
	on_node touch "/etc/${LAB_STATE##*/}" "/etc/systemd/system/${LAB_STATE##*/}"
	[[ ! -e /etc/${LAB_STATE##*/} && ! -e /etc/systemd/system/${LAB_STATE##*/} ]]
	run ! on_node test -w /proc/sys/kernel/panic
}

@test "a report of either sanitizer from a background job fails the check, once" {
	local fault
	cc -fsanitize=address,undefined -fno-sanitize-recover=all -o "$BATS_TEST_TMPDIR/faulty" -x c - <<'END'
#include <stdlib.h>
int main(int argc, char **argv)
{
	char *freed = malloc(1);

	free(freed);
	return argv[1][0] == 'h' ? *freed : 0x7fffffff - 1 + argc;
}
END
	for fault in heap-use-after-free 'signed integer overflow'; do
		job_start faulty "$BATS_TEST_TMPDIR/faulty" "$fault"
		run -99 job_wait faulty
		run -1 lab_check
		[[ $output == *"$fault"* ]]
		lab_check
	done
}

@test "a lab whose owner is killed leaves no process, cgroup or directory" {
	local owner init keeper cgroup
	"$LAB_SOURCE/lab" down
	sleep 600 3>&- &
	owner=$!
	LAB_OWNER=$owner "$LAB_SOURCE/lab" up bare
	pod_add tenant/web
	job_start sleeper lab-pod exec tenant/web sleep 600
	read -r init _ <"$LAB_STATE/init.pid"
	read -r keeper _ <"$LAB_STATE/keeper.pid"
	read -r cgroup _ <"$LAB_STATE/cgroups"
	[[ -d $cgroup && -e /proc/$init/exe && -e /proc/$keeper/exe ]]

	kill -KILL "$owner"
	wait "$owner" || true
	wait_for is_gone "$LAB_STATE"
	wait_for is_gone "/proc/$keeper/exe"
	[[ ! -e $cgroup && ! -e /proc/$init/exe ]]
}
