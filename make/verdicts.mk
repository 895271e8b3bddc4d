.PHONY: verdicts

# Prints the tables of docs/verdicts.md. It takes 12 minutes, as kubectl waits ten on most broken rollouts.
verdicts: build programs
	cd test/gate && ROLLPLAN_FULL=1 ROLLPLAN_BIN=$(abspath $(BINARY)) go test -count=1 -short -parallel 32 -timeout 30m -run '^TestVerdicts$$'
