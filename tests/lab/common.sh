# shellcheck shell=bash disable=SC2034
# What every part of the lab shares: its addresses, its paths, and two small functions.

[[ ${LAB_SOURCE:-} -ef ${BASH_SOURCE[0]%/*} ]] || LAB_SOURCE=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
LAB_PROJECT=${LAB_SOURCE%/tests/lab}
LAB_TOOLS=${LAB_TOOLS:-$LAB_PROJECT/build/lab/bin}
LAB_TIMEOUT=${LAB_TIMEOUT:-120}
LAB_IMAGE=lab.invalid/tools:1
LAB_HOME=/var/lib/lab # on the node

KUBERNETES_VERSION=1.34.3
LAB_CACHE=${LAB_CACHE:-/var/cache/podfence} # downloads
LAB_K8S=${LAB_K8S:-$LAB_CACHE/kubernetes-$KUBERNETES_VERSION/bin}

NODE4=10.0.0.2 NODE6=fd00:10::2
ROUTER4=10.0.0.1 ROUTER6=fd00:10::1
MOCK4=169.254.169.254 MOCK6=fd00:ec2::254

die() {
	echo "lab: $*" >&2
	exit 1
}

# wait_for COMMAND...: polls until the command succeeds, for at most LAB_TIMEOUT seconds.
wait_for() {
	local wait_end=$((SECONDS + LAB_TIMEOUT)) wait_tries=0 wait_output
	until wait_output=$("$@" 2>&1); do
		if ((SECONDS >= wait_end)); then
			printf 'lab: gave up after %s s on: %s\n%s\n' "$LAB_TIMEOUT" "$*" "$wait_output" >&2
			return 1
		fi
		if ((wait_tries++ < 10)); then sleep 0.02; else sleep 0.2; fi
	done
}
