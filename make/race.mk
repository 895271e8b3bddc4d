# The code that watches, retries and gates.
RACE_PACKAGES ?= ./pkg/snapshot ./pkg/follow ./pkg/gate
# Every fault of a watch, and every fault that is retried. The other tests add minutes, and reach the same goroutines.
RACE_FAULTS := TestCrowdThatWaits|TestCrowdThatReads/faults/passing
RACE_BINARY := bin/race/kubectl-rollplan

.PHONY: test-race

# A race ends the program with exit code 66. By default every exit would first sleep for a second.
test-race: export GORACE := halt_on_error=1 atexit_sleep_ms=0

# The race detector needs cgo, and so a C compiler. In test/faults it is the plugin that has the detector.
test-race: programs
	CGO_ENABLED=1 go test -race -count=1 -vet=off -timeout $(TIMEOUT) $(RACE_PACKAGES)
	CGO_ENABLED=1 go build -race -o $(RACE_BINARY) ./cmd/kubectl-rollplan
	ROLLPLAN_BIN=$(abspath $(RACE_BINARY)) $(GO_TEST) -run '$(RACE_FAULTS)' ./test/faults
