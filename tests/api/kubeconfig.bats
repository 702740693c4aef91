# Each way to sign in, against the real API server. The users have no rights, so the refusal names who they are.
load ../lab/lab

setup_file() {
	LAB_API_FLAGS="--client-ca-file $LAB_HOME/tls.crt" lab_up api
	cd "$BATS_FILE_TMPDIR" || return
	on_node cat "$LAB_HOME/tls.crt" >ca.crt
	certify ann ec -pkeyopt ec_paramgen_curve:P-256
	certify bob rsa:2048
	kubectl -n kube-system create serviceaccount robot
	kubectl -n kube-system create token robot >"$PWD/token"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# certify NAME KEY_OPTION...
certify() {
	on_node openssl req -x509 -CA ca.crt -CAkey "$LAB_HOME/tls.key" -newkey "${@:2}" -nodes -subj "/CN=$1" \
		-addext basicConstraints=CA:FALSE -keyout "$1.key" -out "$1.crt" 2>/dev/null
}

# configure USER_FIELDS [CLUSTER_FIELDS]
configure() {
	cat >config <<END
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {${2:-"server: 'https://$NODE4:6443', certificate-authority: ca.crt"}}}]
users: [{name: lab, user: {$1}}]
END
}

# From another directory, since paths are relative to the file.
ask() { on_node env --chdir / "$PODFENCE" who-can get secrets --kubeconfig "$PWD/config" "$@"; }

signs_in_as() {
	run -2 ask
	[[ $output == *"User \"$1\" cannot list"* ]]
}

# plugin JQ_STATUS [JQ_OPTION...]: a plugin that answers in the version it is asked in.
plugin() {
	jq -n "${@:2}" "$1" >status.json
	cat >plugin <<END
#!/bin/sh
echo "\$* \$SETTING \$KUBERNETES_EXEC_INFO" >$PWD/plugin.log
jq -n --slurpfile status $PWD/status.json 'env.KUBERNETES_EXEC_INFO | fromjson | .status = \$status[0]'
END
	chmod +x plugin
}

@test "a client certificate, in files or inline" {
	configure 'client-certificate: ann.crt, client-key: ann.key'
	signs_in_as ann
	configure "client-certificate-data: $(base64 -w0 bob.crt), client-key-data: $(base64 -w0 bob.key)" \
		"server: 'https://$NODE4:6443', certificate-authority-data: $(base64 -w0 ca.crt)"
	signs_in_as bob
}

@test "a token, in a file or inline, and a bad one" {
	configure 'tokenFile: token'
	signs_in_as system:serviceaccount:kube-system:robot
	configure "token: $(<token)"
	signs_in_as system:serviceaccount:kube-system:robot
	configure 'token: wrong'
	run -2 ask
	[[ $output == *'Unauthorized (HTTP 401)'* ]]
}

@test "a plugin that gives a token is told what kubectl tells it" {
	TOKEN=$(<token) plugin '{token: env.TOKEN}'
	configure 'exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./plugin, args: [a, b],
  env: [{name: SETTING, value: c}], provideClusterInfo: true}'
	signs_in_as system:serviceaccount:kube-system:robot </dev/null
	read -r a b c ours <plugin.log
	expect "$a$b$c" = abc
	kubectl --kubeconfig "$PWD/config" auth whoami </dev/null
	read -r _ _ _ theirs <plugin.log
	expect "$(jq -S . <<<"$ours")" = "$(jq -S . <<<"$theirs")"
}

@test "a plugin that gives a certificate" {
	# shellcheck disable=SC2016
	plugin '{clientCertificateData: $crt, clientKeyData: $key}' --rawfile crt ann.crt --rawfile key ann.key
	configure 'exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, interactiveMode: Never}'
	signs_in_as ann
}

@test "impersonation, and tls-server-name" {
	configure "client-certificate: $LAB_HOME/tls.crt, client-key: $LAB_HOME/tls.key, as: cat" \
		"server: 'https://127.0.0.1:6443', certificate-authority: ca.crt, tls-server-name: kubernetes.default.svc"
	signs_in_as cat
	sed -i 's/as: cat/as: cat, as-groups: ["system:masters"]/' config
	run -0 ask --request-timeout 0
	sed -i 's/kubernetes.default.svc/other.example/' config
	run -2 ask
	[[ $output == *other.example* ]]
}

@test "proxy-url carries the requests" {
	cat >proxy <<END
sed '/^.\$/q' >>$PWD/proxy.log
printf 'HTTP/1.1 200 OK\r\n\r\n'
exec socat - TCP:$NODE4:6443
END
	job_start proxy socat TCP-LISTEN:3128,bind=127.0.0.1,fork "EXEC:sh $PWD/proxy"
	configure 'tokenFile: token' "server: 'https://api.invalid:6443', certificate-authority: ca.crt,
  tls-server-name: kubernetes.default.svc, proxy-url: 'http://127.0.0.1:3128'"
	wait_for on_node socat -u /dev/null TCP:127.0.0.1:3128
	signs_in_as system:serviceaccount:kube-system:robot
	grep -q '^CONNECT api.invalid:6443 ' proxy.log
}

@test "the system's authorities are trusted only where the kubeconfig names none" {
	mkdir -p system && cp ca.crt system/ca-certificates.crt
	on_node openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout /dev/null -out other.crt 2>/dev/null
	on_node mount --bind system /etc/ssl/certs
	configure 'tokenFile: token' "server: 'https://$NODE4:6443'"
	signs_in_as system:serviceaccount:kube-system:robot
	configure 'tokenFile: token' "server: 'https://$NODE4:6443', certificate-authority: other.crt"
	run -2 ask
	on_node umount /etc/ssl/certs
	[[ $output == *certificate* && $output != *'cannot list'* ]]
}
