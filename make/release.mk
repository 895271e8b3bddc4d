# PLATFORMS is host, all, or a list such as "linux_amd64 windows_arm64".
PLATFORMS ?= host

comma := ,
platforms.all = $(shell sed -n 's/^ *targets: \[\(.*\)\]/\1/p' .goreleaser.yaml | tr -d ,)
platforms.host = $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
platforms = $(or $(platforms.$(PLATFORMS)),$(PLATFORMS))
release-test = ROLLPLAN_KREW_BIN=$(KREW_BIN) go test -count=1 -vet=off -tags release ./test/release

.PHONY: snapshot release-check krew-template cross-check release

# GoReleaser's free edition has no flag that narrows a release to some platforms.
snapshot: goreleaser
	sed 's/^\( *targets:\) .*/\1 [$(addsuffix $(comma),$(platforms))]/' .goreleaser.yaml | \
		$(GORELEASER) release --config - --snapshot --clean --timeout 60m

release-check: snapshot krew-tools programs
	$(release-test) -v -run TestRelease

krew-template:
	$(MAKE) snapshot PLATFORMS=all
	$(release-test) -run TestReleaseMatchesTemplate -update

# The code differs by system, not by processor, so one platform stands for each system. A release builds them all.
CROSS_PLATFORMS := linux_amd64 darwin_arm64 windows_amd64

# Optimising client-go for each would take twice as long, and prove no more.
cross-check:
	@for platform in $(filter-out $(shell go env GOHOSTOS)_%,$(CROSS_PLATFORMS)); do \
		echo "building for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%_*} GOARCH=$${platform#*_} \
			go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o /dev/null ./cmd/kubectl-rollplan || exit; \
	done

# Publishes the checked-out tag on GitHub. It needs GITHUB_TOKEN.
release: goreleaser
	$(GORELEASER) release --clean --timeout 60m
