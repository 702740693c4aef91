# Pods for the Pod Security test: one for each change below to a pod that every level admits, and then $mixed
# with two or three changes, drawn from $seed.
def at(path; f): (path | f) as $value | path = $value;
def pod(f): at(.spec.securityContext; f);
def main(f): at(.spec.containers[0].securityContext; f);
def init(f): at(.spec.initContainers[0].securityContext; f);
def anywhere(f): pod(f), main(f), init(f);
def annotate($key; $value): .metadata.annotations[$key] = $value;
def container($name): {name: $name, image: "web",
	securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"]}}};
def windows: .spec.os = {name: "windows"} | del(.spec.securityContext.seccompProfile) | main(null) | init(null);

def base: {apiVersion: "v1", kind: "Pod", metadata: {}, spec: {
	securityContext: {runAsNonRoot: true, seccompProfile: {type: "RuntimeDefault"}},
	containers: [container("main")], initContainers: [container("init")]}};

def changes:
	.,
	(("hostNetwork", "hostPID", "hostIPC") as $key | .spec[$key] = true),
	(.spec.hostUsers = false | ., main(.procMount = "Unmasked"), pod(.runAsUser = 0), pod(del(.runAsNonRoot))),
	main(.procMount = "Default"),
	init(.privileged = true | del(.allowPrivilegeEscalation)), main(.privileged = false),
	main(.allowPrivilegeEscalation = (true, null)), init(null),
	main(.capabilities.add = (["NET_BIND_SERVICE"], ["CHOWN", "SYS_CHROOT"], ["NET_RAW"], ["chown"], ["CAP_KILL"])),
	init(.capabilities.drop = (["all"], ["NET_RAW"], ["KILL", "ALL"])),
	anywhere(.runAsNonRoot = false), anywhere(.runAsUser = 0), main(.runAsUser = 1000),
	(pod(del(.runAsNonRoot)) | ., (main(.runAsNonRoot = true) | ., init(.runAsNonRoot = true))),
	anywhere(.seccompProfile = {type: "Unconfined"}),
	(pod(del(.seccompProfile)) | ., (main(.seccompProfile = {type: "Localhost", localhostProfile: "p"}) |
		., init(.seccompProfile = {type: "RuntimeDefault"}))),
	(pod(del(.seccompProfile)) | annotate("seccomp.security.alpha.kubernetes.io/pod"; "unconfined", "docker/default")),
	annotate("container.seccomp.security.alpha.kubernetes.io/" + ("init", "absent"); "unconfined"),
	anywhere(.appArmorProfile = {type: "Unconfined"}), main(.appArmorProfile = {type: "RuntimeDefault"}),
	annotate("container.apparmor.security.beta.kubernetes.io/main"; "unconfined", "localhost/p"),
	pod(.seLinuxOptions = ({user: "u"}, {type: "container_engine_t"}, {type: "container_kvm_t", level: "s0"})),
	init(.seLinuxOptions = ({role: "r"}, {type: "spc_t"})),
	(("kernel.shm_rmid_forced", "kernel.msgmax", "net/ipv4/tcp_syncookies", "net.ipv4." + ("ping_group_range",
		"ip_local_reserved_ports", "tcp_fin_timeout", "tcp_wmem", "tcp_notsent_lowat")) as $name |
		pod(.sysctls = [{name: $name, value: "1"}])),
	(.spec.containers[0].ports = ([{containerPort: 80}], [{containerPort: 80, hostPort: 80}])),
	(({}, {hostPath: {path: "/tmp"}}, {nfs: {server: "s", path: "/"}}, {csi: {driver: "d"}},
		{secret: {secretName: "s"}}) as $source | .spec.volumes = [{name: "v"} + $source]),
	(.spec.containers[0].readinessProbe = {httpGet: {port: 80, host: ("", "example.com")}}),
	(.spec.containers[0].startupProbe = {tcpSocket: {port: 80, host: "localhost"}}),
	(.spec.containers[0].lifecycle = {preStop: {httpGet: {port: 80, host: "example.com"}}}),
	(windows | ., (.spec.hostNetwork = true | pod(.windowsOptions = {hostProcess: true})));

# Park and Miller's generator.
def next: . * 48271 % 2147483647;

([base | changes] | length) as $count
| (base | changes | .metadata.generateName = "single"),
	([limit(3 * $mixed; $seed | next | next | recurse(next)) | . % $count] as $draws
	| range($mixed) as $i
	| reduce $draws[3 * $i:3 * $i + 2 + $i % 2][] as $pick (base; [changes][$pick])
	| .metadata.generateName = "mixed")
