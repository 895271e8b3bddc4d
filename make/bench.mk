# For example: make bench BENCH_FLAGS='-nodes 500 -cells report,history -runs 9'. -h lists the flags.
BENCH_FLAGS ?=

.PHONY: bench

bench: build
	@go build -o bin/ ./test/bench ./test/bench/meter
	@bin/bench $(BENCH_FLAGS)
