.PHONY: lint

# golangci-lint's cache holds absolute paths, so one that checkouts share reports on another's files.
lint: export GOLANGCI_LINT_CACHE := $(abspath bin/lint-cache)

# test/release has files that only the release tag builds.
lint: lint-tools
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change:" $$unformatted; exit 1; }
	go vet -tags release ./...
	$(GOLANGCI_LINT) run --build-tags release
	$(ACTIONLINT)
