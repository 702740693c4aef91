# The chart as an archive, and as a plain manifest with its default values.
HELM ?= helm
MANIFEST ?= deploy/podfence.yaml

.PHONY: manifest
manifest: ## Render deploy/podfence.yaml from the chart
	@set -e; rendered=$$($(HELM) template podfence deploy/chart --namespace kube-system --no-hooks \
		--kube-version 1.31.0); \
	printf '%s\n' '# Rendered from deploy/chart by `make manifest`. docs/install.md says how to use it.' \
		"$$rendered" | sed '/^$$/d; /^# Source:/d; /app.kubernetes.io\/managed-by:/d' >$(MANIFEST)

.PHONY: chart
chart: ## Package the chart, as build/podfence-VERSION.tgz
	@$(HELM) package deploy/chart --destination $(BUILD)
