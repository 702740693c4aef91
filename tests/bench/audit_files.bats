#!/usr/bin/env bats
# `podfence audit -f` on a generated GitOps repository, beside libyaml alone and beside trivy.
load ../lab/lab
load measure

TRIVY_VERSION=0.70.0
TRIVY_HOME=$LAB_CACHE/trivy-$TRIVY_VERSION

setup_file() { lab_up bare; }

# repository TEAMS: writes ten files for each into $REPOSITORY, which is in memory, and their names into $FILES.
repository() {
	REPOSITORY=/run/repository-$1 FILES=$BATS_TEST_TMPDIR/files SIZE="$(($1 * 10)) files"
	seq -f "$REPOSITORY/team-%.0f" 0 $(($1 - 1)) | on_node xargs mkdir -p
	on_node awk -v teams="$1" -v root="$REPOSITORY" -f "$BATS_TEST_DIRNAME/audit_repository.awk" "$BATS_TEST_DIRNAME/audit_team.yaml"
	on_node cp "$BATS_TEST_DIRNAME/../cli/audit/leaky/secrets.yaml" "$REPOSITORY"
	on_node find "$REPOSITORY" -type f | sort >"$FILES"
}

concatenate() {
	REPOSITORY=$BATS_TEST_TMPDIR/all.yaml SIZE+=' in one'
	on_node xargs awk 'FNR == 1 { print "---" } 1' <"$FILES" >"$REPOSITORY"
	echo "$REPOSITORY" >"$FILES"
}

# beside_libyaml RUNS FORMAT...
beside_libyaml() {
	local format floor
	floor=$(cost "$1" lab-libyaml "$FILES")
	for format in "${@:2}"; do
		report "audit -f -o $format" "$SIZE" "$(cost "$1" "$PODFENCE" audit -f "$REPOSITORY" -o "$format")" libyaml "$floor"
	done
}

@test "start-up" {
	report --version - "$(cost 20 "$PODFENCE" --version)" 'kubectl version --client' "$(cost 5 kubectl version --client)"
	repository 1
	beside_libyaml 20 table
}

@test "the usual size" {
	repository 900
	beside_libyaml 5 table json sarif html
	concatenate
	beside_libyaml 3 table
}

@test "ten times that" {
	repository 9000
	beside_libyaml 2 table
}

@test "trivy" {
	local teams
	[[ -x $TRIVY_HOME/bin/trivy ]] ||
		micromamba create -q -y -p "$TRIVY_HOME" --override-channels -c conda-forge "trivy=$TRIVY_VERSION" ||
		skip "micromamba could not install trivy $TRIVY_VERSION from conda-forge"
	for teams in 1 30; do
		repository "$teams"
		# With an empty cache and no update, it runs the checks that are built into it.
		report 'audit -f -o table' "$SIZE" "$(cost 5 "$PODFENCE" audit -f "$REPOSITORY")" trivy \
			"$(cost 1 "$TRIVY_HOME/bin/trivy" config --quiet --misconfig-scanners kubernetes --skip-check-update \
				--skip-version-check --disable-telemetry --cache-dir "$BATS_TEST_TMPDIR/cache" "$REPOSITORY")"
	done
}
