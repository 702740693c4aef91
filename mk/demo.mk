.PHONY: demo
demo: ## Show the guard on a real, sealed Kubernetes node (needs root; installs what is missing)
	@tests/setup demo
	@echo "Building podfence and its image"
	@$(MAKE) --no-print-directory -s -j$$(nproc) image lab-tools >/dev/null
	@tests/demo
