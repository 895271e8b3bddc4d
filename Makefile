KUBERNETES_VERSION ?= 1.37.2
export KUBERNETES_VERSION

# Builds with different flags share no cache. These are the flags of a release and of the test cluster,
# so client-go is compiled once for the plugin, the tests, the tools and the cluster.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

PACKAGES ?= ./...
# Scenarios mostly wait. PARALLEL of them run at once in a package, and JOBS packages, each with a control plane.
PARALLEL ?= 32
JOBS ?= 2
TIMEOUT ?= 15m
BINARY := bin/kubectl-rollplan

# -count=1: go's test cache does not know that the scenarios depend on the binary.
# -vet=off: make lint vets, and go test would analyse every dependency once more.
GO_TEST = go test -count=1 -vet=off -p $(JOBS) -parallel $(PARALLEL) -timeout $(TIMEOUT)

.PHONY: build programs test test-full demo

build:
	go build -o $(BINARY) ./cmd/kubectl-rollplan

# Builds or installs the programs of the test cluster, or says which tests will be skipped.
programs:
	@go run ./test/cluster/install

# ./... does not reach into test/kube, which is a module of its own. make lint vets it.
test: build programs
	ROLLPLAN_BIN=$(abspath $(BINARY)) $(GO_TEST) $(PACKAGES)
	$(if $(filter ./...,$(PACKAGES)),go -C test/kube test -vet=off ./...)

test-full:
	ROLLPLAN_FULL=1 $(MAKE) test JOBS=1 TIMEOUT=90m

demo: build programs
	@go build -o bin/demo ./test/demo
	@bin/demo

-include make/*.mk
