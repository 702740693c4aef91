#!/usr/bin/env bats
# Two boots of one guest that is itself the node.
load ../../lab/lab

setup_file() { lab_up; }

mock_is_called() {
	(($(mock_count "$MOCK4" 80) > 0))
}

@test "before: a pod runs in a slice, and a unit is enabled ahead of the kubelet" {
	kube_pod_start default/web '{"restartPolicy": "Always"}' lab-client loop "$MOCK4" 80 600 600 1000
	wait_for mock_is_called
	compgen -G '/sys/fs/cgroup/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod*.slice'
	cat >/etc/systemd/system/early.service <<'END'
[Unit]
Before=kubelet.service
[Service]
Type=oneshot
ExecStart=sh -c 'test ! -e /sys/fs/cgroup/kubepods.slice && touch /run/early'
[Install]
WantedBy=multi-user.target
END
	systemctl enable early
}

@test "after: the unit ran before there was a kubepods, and the pod is back" {
	[[ -e /run/early ]]
	wait_for mock_is_called
}
