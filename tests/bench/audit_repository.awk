# From audit_team.yaml, writes ten files into each of the folders team-0 to team-(teams - 1), which must exist in root.
/^#> / { name = $2; next }
name { text[name] = text[name] $0 "\n" }

END {
	split("baseline baseline restricted privileged", levels)
	for (team = 0; team < teams; team++)
		for (name in text)
			for (app = 0; app < (name ~ /@APP@/ ? 4 : 1); app++) {
				path = root "/team-" team "/" name
				body = text[name]
				gsub(/@APP@/, "app-" app, path)
				gsub(/@APP@/, "app-" app, body)
				gsub(/@TEAM@/, "team-" team, body)
				gsub(/@LEVEL@/, levels[team % 4 + 1], body)
				printf "%s", body >path
				close(path)
			}
}
