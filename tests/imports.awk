# Checks that imports point one way. A folder of agent/ includes only itself and folders of a lower rank, so
# siblings do not include each other. Only the node's side may need libbpf or Linux's own headers.
BEGIN {
	split("base, model, guard rules kube report, control fleet node, cmd, main.c", ranks, ", ")
	for (level in ranks)
		for (i = split(ranks[level], names, " "); i > 0; i--)
			rank[names[i]] = level + 0
}

function fail(message) {
	printf "%s:%d: %s\n", FILENAME, FNR, message
	failed = 1
}

FNR == 1 {
	split(FILENAME, path, "/")
	folder = path[2]
	if (!(folder in rank))
		fail(folder " has no rank in tests/imports.awk")
}

/^#include ".*\// {
	split($2, parts, "[\"/]")
	if (parts[2] == "..")
		fail("include by the path below agent/")
	else if (parts[2] != folder && parts[2] in rank && folder in rank && rank[parts[2]] >= rank[folder])
		fail(folder " must not include " parts[2])
}

/^#include <(bpf|linux|libmnl)\// && folder !~ /^(guard|node|cmd)$/ {
	fail(folder " must not need Linux")
}

folder == "rules" && /^#include .(base\/(file|log|loop|http)|curl\/|unistd\.h|fcntl\.h|sys\/socket\.h)/ {
	fail("rules must do no I/O")
}

END { exit failed }
