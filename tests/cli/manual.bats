#!/usr/bin/env bats
# The manual, shell completion, and `make install`.
# shellcheck disable=SC2016
bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_DIRNAME/../.." || return
	PODFENCE=${PODFENCE:-$PWD/build/asan/podfence}
	script=$BATS_TEST_TMPDIR/completion
}

# Each of these prints what its shell offers for a line, on one line.
offers_bash() {
	bash -c 'source "$1"; IFS=" " read -ra COMP_WORDS <<<"$2"; [[ $2 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _podfence podfence "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
		echo "${COMPREPLY[*]}"' - "$script" "$1"
}

offers_fish() {
	HOME=$BATS_TEST_TMPDIR fish --no-config -c 'source $argv[1]; complete -C $argv[2]' "$script" "$1" | cut -f1 | xargs
}

# zsh completes only on a terminal, so this types the line and a tab, and prints what the line became.
completed_by_zsh() {
	timeout 120 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi
		zpty -w shell "autoload compinit; compinit -uD; source $1; show() { print -r -- \"<\$BUFFER>\" >$1.line; exit }"
		zpty -w shell "zle -N show; bindkey ^X show; print RE\"\"ADY"
		zpty -r shell seen "*READY*"
		zpty -wn shell "$2"$'\''\t\C-x'\''
		while zpty -r shell seen; do :; done' - "$script" "$1"
	cat "$script.line"
}

@test "docs/commands.md is current: run make commands" {
	"$PODFENCE" manual -o markdown | diff -u docs/commands.md -
}

@test "the man page is well formed, and has every option that --help has" {
	local command option page count=0
	"$PODFENCE" manual >"$BATS_TEST_TMPDIR/podfence.1"
	run mandoc -T lint -W warning "$BATS_TEST_TMPDIR/podfence.1"
	run ! grep -v 'missing date' <<<"$output"
	page=$(mandoc -T ascii -O width=400 "$BATS_TEST_TMPDIR/podfence.1" | sed 's/.\x08//g')
	for command in $("$PODFENCE" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p'); do
		for option in $("$PODFENCE" "$command" --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p'); do
			sed -n "/^   $command\$/,/^   [a-z]/p" <<<"$page" | grep -e "$option" >/dev/null
			count=$((count + 1))
		done
	done
	[ "$count" -gt 5 ]
}

@test "bash and fish complete commands, options and choices" {
	local shell
	for shell in bash fish; do
		"$PODFENCE" completion $shell >"$script"
		[ "$("offers_$shell" 'podfence insta')" = install-unit ]
		[ "$("offers_$shell" 'podfence install-unit --host-r')" = --host-root ]
		[ "$("offers_$shell" 'podfence manual -o m')" = markdown ]
		[ "$("offers_$shell" 'podfence completion z')" = zsh ]
		[ "$("offers_$shell" 'podfence manual --host-r')" = '' ]
	done
}

@test "zsh completes commands, options and choices" {
	"$PODFENCE" completion zsh >"$script"
	[ "$(completed_by_zsh 'podfence insta')" = '<podfence install-unit >' ]
	[[ $(completed_by_zsh 'podfence install-unit --host-r') == '<podfence install-unit --host-root'* ]]
	[ "$(completed_by_zsh 'podfence manual -o m')" = '<podfence manual -o markdown >' ]
}

@test "an unknown shell is refused" {
	run -2 "$PODFENCE" completion tcsh
	[[ $output == *'bash|zsh|fish'* ]]
}

@test "make install honours PREFIX and DESTDIR" {
	local prefix=$BATS_TEST_TMPDIR/stage/opt/fence
	make -s install DESTDIR="$BATS_TEST_TMPDIR/stage" PREFIX=/opt/fence
	[[ $("$prefix/bin/kubectl-podfence" --help) == *'Usage: kubectl podfence'* ]]
	grep -q '^ExecStart=/opt/fence/bin/podfence agent --standby' "$prefix/lib/systemd/system/podfence.service"
	[ -s "$prefix/share/man/man1/podfence.1" ]
	[ -s "$prefix/share/bash-completion/completions/podfence" ]
	[ -s "$prefix/share/zsh/site-functions/_podfence" ]
	[ -s "$prefix/share/fish/vendor_completions.d/podfence.fish" ]
}
