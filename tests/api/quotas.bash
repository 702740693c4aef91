# shellcheck shell=bash
# Trees of quotas on the lab's API server: `load ../lab/lab`, `load controller`, then `load quotas`.

# These print one request each, as "METHOD PATH JSON".

# namespace NAME [PARENT]
namespace() {
	echo "POST namespaces {\"metadata\":{\"name\":\"$1\",\"labels\":{${2:+\"podfence/parent\":\"$2\"}}}}"
}

# amounts RESOURCE=AMOUNT...
amounts() {
	local pair list=
	for pair; do list+=",\"${pair%%=*}\":\"${pair#*=}\""; done
	echo "{${list#,}}"
}

# budget NAMESPACE RESOURCE=AMOUNT..., rebudget likewise
budget() {
	echo "POST namespaces/$1/resourcequotas {\"metadata\":{\"name\":\"tenant-quota\"},\"spec\":{\"hard\":$(amounts "${@:2}")}}"
}
rebudget() { budget "$@" | sed 's|^POST \([^ ]*\)|PUT \1/tenant-quota|'; }

# reparent NAMESPACE [PARENT [SUBRESOURCE]]
reparent() { namespace "$1" "${2:-}" | sed "s|^POST namespaces|PUT namespaces/$1${3:+/$3}|"; }

# pod NAMESPACE NAME [RESOURCE=AMOUNT...]
pod() {
	echo "POST namespaces/$1/pods${DRY:+?dryRun=All} {\"metadata\":{\"name\":\"$2\"},\"spec\":{\"containers\":[{\"name\":\"main\",\"image\":\"none\",\"resources\":{\"requests\":$(amounts "${@:3}")}}]}}"
}

# pods COUNT NAMESPACE...: so many one-CPU pods in each, in turn.
pods() {
	local number space
	for ((number = 1; number <= $1; number++)); do
		for space in "${@:2}"; do pod "$space" "${PREFIX:-pod}-$number" cpu=1; done
	done
}

# send [CURL_OPTION...]: sends the requests on standard input as $AS, or else as the administrator, and prints
# each status, or curl's $FIGURE. The answers are in $ANSWERS. As kubectl does, it tries again after a 429.
send() {
	local token
	token=$(<"$LAB_STATE/admin.token")
	ANSWERS=$LAB_STATE/answers
	rm -rf "$ANSWERS" && mkdir "$ANSWERS"
	awk -v base="https://$NODE4:6443/api/v1/" -v token="$token" -v home="$LAB_HOME" -v answers="$ANSWERS" \
		-v figure="${FIGURE:-http_code}" -v as="${AS:-}" -v retries="${RETRIES:-5}" '{
		if (NR > 1) print "next"
		printf "request %s\nurl %s%s\noauth2-bearer %s\ncacert %s/tls.crt\nretry %d\n", $1, base, $2, token, home, retries
		printf "output %s/%d\nwrite-out \"%%{%s}\\n\"\n", answers, NR, figure
		if (as) printf "header \"Impersonate-User: %s\"\nheader \"Impersonate-Group: %s\"\n", as, as
		if (NF > 2) print "json " $3
	}' | on_node curl --no-progress-meter "$@" --config -
}

messages() { jq -r 'select(.kind == "Status").message' "$LAB_STATE"/answers/*; }

# allowed [CURL_OPTION...]: each request on standard input succeeds.
# shellcheck disable=SC2120
allowed() {
	local statuses
	statuses=$(send "$@")
	! grep -qv '^20[012]$' <<<"$statuses" || { messages >&2 && return 1; }
}

# refused TEXT: the one request on standard input gets a 403 that says so.
refused() {
	local status
	status=$(send)
	[[ $status == 403 && $(messages) == *"$1"* ]] || { echo "wanted \"$1\", and got $status: $(messages)" >&2 && return 1; }
}

# race ADMITTED: of the requests on standard input, sent at once, exactly so many succeed. The rest get a 403,
# or $ALSO.
race() {
	local statuses
	statuses=$(send --parallel --parallel-max 100)
	if ! expect "$(grep -c '^20[01]$' <<<"$statuses")" -eq "$1" || grep -Evx "20[01]|403|${ALSO:-403}" <<<"$statuses"; then
		messages >&2
		return 1
	fi
}

# tree ROOT 'RESOURCE=AMOUNT...' CHILD...
tree() {
	local child
	{
		namespace "$1"
		# shellcheck disable=SC2086
		budget "$1" $2
		for child in "${@:3}"; do namespace "$child" "$1"; done
	} | allowed
}

# allocated NAMESPACE RESOURCE=AMOUNT...: that is what the API server enforces there.
allocated() {
	send <<<"GET namespaces/$1/resourcequotas/tenant-quota-allocated" >/dev/null
	jq -e --argjson wanted "$(amounts "${@:2}")" '.spec.hard == $wanted and .status.hard == $wanted' "$LAB_STATE/answers/1"
}

unallocated() { [[ $(send <<<"GET namespaces/$1/resourcequotas/tenant-quota-allocated") == 404 ]]; }

quotas_lab_up() {
	LAB_API_FLAGS=--disable-admission-plugins=ServiceAccount lab_up api
	kubectl config view --raw -o 'jsonpath={.users[0].user.token}' >"$LAB_STATE/admin.token"
}

# quotas_install [HELM_OPTION...]
quotas_install() {
	controller_install --set quotas.enabled=true,controller.findings.enabled=false,newNodes.hold=false \
		--set newNodes.removeStartupTaint=false "$@"
}

deciding() { controller_has "$1" '^podfence_quota_deciding 1'; }
metric() { controller_metrics "$1" | awk -v name="podfence_quota_$2" '$1 == name { print $2 }'; }
