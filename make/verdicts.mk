.PHONY: verdicts

# Prints the tables of docs/verdicts.md. All scenarios run at once, as kubectl waits ten minutes on most broken ones.
verdicts: build programs
	cd test/gate && ROLLPLAN_FULL=1 ROLLPLAN_BIN=$(abspath $(BINARY)) go test -count=1 -parallel 128 -timeout 30m -run '^TestVerdicts$$'
