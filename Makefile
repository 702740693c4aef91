# Each file in mk/ holds one job. A "## text" after a target is its line in `make help`.
# What `make cli` and `make install-cli` use keeps to GNU make 3.81 and BSD's tools, which macOS has.
VERSION := $(shell cat VERSION)
BUILD ?= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: help clean

include mk/build.mk
include $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1|/p' Makefile mk/*.mk | sort | awk -F'|' '{printf "  %-14s %s\n", $$1, $$2}'

clean: ## Remove everything that was built
	rm -rf $(BUILD)
