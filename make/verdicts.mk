.PHONY: verdicts

# Prints the score of docs/accuracy.md, in about 20 minutes. test/verdicts/doc.go names the variables that it takes.
verdicts: build programs
	cd test/verdicts && ROLLPLAN_FULL=1 ROLLPLAN_BIN=$(abspath $(BINARY)) go test -count=1 -vet=off -timeout 60m -run '^TestVerdicts$$'
