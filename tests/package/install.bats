#!/usr/bin/env bats
# podfence as its users get it: from a fresh clone, and from the Debian package. The tests share one build, in order.
# shellcheck disable=SC2016
load ../lab/lab
load ../guard/guard

LINK=/etc/systemd/system/multi-user.target.wants/podfence.service

# The origin holds the work tree as a commit would, so that edits are tested before they are committed.
clone() {
	local origin=(git --git-dir "$BATS_FILE_TMPDIR/origin.git" --work-tree "$LAB_PROJECT")
	git init -q --bare "$BATS_FILE_TMPDIR/origin.git"
	"${origin[@]}" add --all
	"${origin[@]}" -c user.name=test -c user.email=test@lab.invalid -c commit.gpgsign=false commit -q --no-verify -m test
	git clone -q "file://$BATS_FILE_TMPDIR/origin.git" "$CLONE"
}

# What is installed on the node stays there.
give_node_own_usr() {
	on_node sh -ec 'mkdir -p /run/usr/upper /run/usr/work /run/systemd/system /var/lib/dpkg/info /var/lib/dpkg/updates
		mount -t overlay -o lowerdir=/usr,upperdir=/run/usr/upper,workdir=/run/usr/work overlay /usr
		rm -f /usr/sbin/policy-rc.d /usr/bin/podfence /usr/local/bin/podfence
		rm -f /usr/local/lib/systemd/system/podfence.service'
	cp /var/lib/dpkg/status "$LAB_STATE/lib/dpkg"
	cp /var/lib/dpkg/info/format "$LAB_STATE/lib/dpkg/info"
}

setup_file() {
	export CLONE=$BATS_FILE_TMPDIR/clone SOURCE_DATE_EPOCH=1800000000 PATH=$BATS_TEST_DIRNAME/bin:$PATH
	unset MAKEFLAGS
	clone
	cd "$BATS_FILE_TMPDIR" || return
	guard_up
	give_node_own_usr
}

teardown() {
	if on_node systemctl --quiet is-active podfence.service; then on_node systemctl stop podfence.service; fi
	guard_reset
}

# dpkg warns once for each package of the machine's, whose lists of files the node lacks.
node_dpkg() (
	set -o pipefail
	on_node dpkg "$@" 2>&1 | sed '/files list file for package/d'
)

is_guarding() { on_node podfence status >/dev/null; }

expect_main_job() {
	on_node systemctl enable --now podfence
	wait_for is_guarding
	expect "$(on_node readlink "/proc/$(job_pid agent)/exe")" = "$1"
	expect_blocked tenant/web
	expect_blocked tenant/host
	expect_served kube-system/cloud-driver
	expect "$(mock_count "$MOCK4" 81)" -gt 0
}

@test "the build for laptops needs no libbpf, clang or other part of a node's, and runs an audit" {
	local hidden prefix=$BATS_TEST_TMPDIR/prefix command
	hidden=$(awk '$3 == "node" { print $2 }' "$CLONE/mk/libraries.txt" | xargs dpkg -L | grep -E '\.(h|pc|a)$')
	[[ $hidden == *bpf/libbpf.h* ]]
	unshare --mount sh -ec 'for file in $1; do mount --bind /dev/null "$file"; done
		make -s -j"$(nproc)" -C "$2" install-cli PREFIX="$3" CLANG=false BPFTOOL=false >/dev/null' - "$hidden" "$CLONE" "$prefix"
	run ! grep -E 'libbpf|libelf|libmnl|libmicrohttpd' < <(ldd "$prefix/bin/podfence")
	[[ -s $prefix/share/man/man1/podfence.1 && ! -e $prefix/lib ]]

	run -1 "$prefix/bin/kubectl-podfence" audit -f - \
		<<<'{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: a}, spec: {hostNetwork: true, containers: []}}'
	[[ $output == *hostNetwork* ]]
	for command in 'agent --standby' controller 'health ready' install-unit status uninstall; do
		# shellcheck disable=SC2086
		run -2 "$prefix/bin/podfence" $command
		[[ $output == *'this build is for laptops'* ]]
	done
	for command in audit can-i who-can quotas denials verify uninstall; do
		expect "$("$prefix/bin/podfence" $command --help)" = "$("$PODFENCE" $command --help)"
	done
}

@test "after make install from a fresh clone, its unit guards the node" {
	make -s -j"$(nproc)" -C "$CLONE" >/dev/null
	on_node make -s -C "$CLONE" install
	expect "$(git -C "$CLONE" status --porcelain)" = ''
	expect_main_job /usr/local/bin/podfence
}

@test "uninstall refuses while that unit runs, since it would put the guard back" {
	expect_main_job /usr/local/bin/podfence
	run -2 on_node podfence uninstall
	[[ $output == *'systemctl disable --now podfence'* ]]
	expect_blocked tenant/web
}

@test "the package is the same from another directory, umask and time zone" {
	make -s -C "$LAB_PROJECT" deb
	(umask 077 && TZ=Asia/Tokyo make -s -C "$CLONE" deb)
	cmp "$(package)" "$LAB_PROJECT/build/$(basename "$(package)")"
}

package() { echo "$CLONE"/build/podfence_*.deb; }

@test "installing the package starts nothing, and removing it leaves another agent's guard on" {
	on_node rm /usr/local/bin/podfence /usr/local/bin/kubectl-podfence /usr/local/lib/systemd/system/podfence.service
	node_dpkg --install "$(package)"
	[[ $(dpkg-deb --field "$(package)" Depends) == *libbpf* ]]
	expect "$(on_node kubectl-podfence --version)" = "podfence $(<"$CLONE/VERSION")"
	[[ $(dpkg-deb --contents "$(package)") == *completions/podfence*copyright*podfence.fish*podfence.1.gz*_podfence* ]]
	on_node test ! -e "$PINS" -a ! -L "$LINK"
	expect_served tenant/web "$MOCK4" 80

	agent_start
	job_stop agent
	node_dpkg --purge podfence
	expect_blocked tenant/web
}

@test "the package's unit guards the node through an upgrade, and its guard goes with the package" {
	local before
	node_dpkg --install "$(package)"
	expect_main_job /usr/bin/podfence
	before=$(job_pid agent)
	traffic_start
	node_dpkg --install "$(package)"
	wait_for is_guarding
	traffic_check
	job_running agent
	expect "$(job_pid agent)" != "$before"

	node_dpkg --remove podfence
	on_node test ! -e "$PINS" -a ! -L "$LINK" -a ! -e /usr/bin/podfence
	expect_served tenant/web "$MOCK4" 80
}
