.PHONY: schema

schema:
	go run ./test/schema pkg/report docs/report.schema.json
