# The only place that pins the tools. Each is installed on first use, in the user's cache folder.
GOLANGCI_LINT_VERSION := 2.16.0
GORELEASER_VERSION := 2.11.2
ACTIONLINT_VERSION := 1.7.12
KREW_VERSION := 0.4.3

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/$(if $(filter Darwin,$(shell uname)),Library/Caches,.cache))/rollplan/tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
GORELEASER := $(TOOLS)/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint
KREW_BIN := $(TOOLS)/krew-$(KREW_VERSION)/bin

.PHONY: lint-tools goreleaser krew-tools

lint-tools: $(GOLANGCI_LINT) $(ACTIONLINT)
goreleaser: $(GORELEASER)
krew-tools: $(KREW_BIN)/krew $(KREW_BIN)/validate-krew-manifest

# It must be built by a Go at least as new as go.mod asks for, and conda-forge's is not.
$(GOLANGCI_LINT):
	GOBIN=$(@D) go install -ldflags='-s -w' github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

$(GORELEASER): PINNED := $(GORELEASER_VERSION)
$(ACTIONLINT): PINNED := $(ACTIONLINT_VERSION)
$(GORELEASER) $(ACTIONLINT):
	@command -v micromamba >/dev/null || { echo "put micromamba on PATH to have $(@F) installed, or put version $(PINNED) at $@"; exit 1; }
	rm -rf $(@D:/bin=)
	micromamba create --quiet --yes --prefix $(@D:/bin=) --override-channels --channel conda-forge $(@F)=$(PINNED)

# With the release's flags, these share its build of the standard library.
$(KREW_BIN)/krew $(KREW_BIN)/validate-krew-manifest:
	GOBIN=$(@D) CGO_ENABLED=0 go install -trimpath sigs.k8s.io/krew/cmd/$(@F)@v$(KREW_VERSION)
