#!/usr/bin/env bats
# Under a kernel below the floor.
load ../../lab/lab

setup_file() { lab_up bare; }

@test "the agent names the kernel that it needs, and is not ready" {
	job_start agent env -u KUBECONFIG "$PODFENCE" agent
	wait_for grep -F 'Linux 5.14 or later' "$LAB_STATE/log/agent.log"
	run ! on_node curl -fsS --max-time 30 http://127.0.0.1:9754/readyz
}
