TOOLS = $(shell .ci/install-servers --dir)/tools/bin

# A build tag only adds files, so this names their tests and packages, to run nothing twice.
tagged = $(shell grep -rlE --include='*_test.go' '^//go:build (.*[^![:alnum:]])?$(1)\b' .)
only = -run '^($(shell sed -nE 's/^func (Test[A-Za-z0-9_]*).*/\1/p' $(call tagged,$(1)) </dev/null | paste -sd'|' -))$$' \
	$(sort $(dir $(call tagged,$(1))))

.PHONY: build dist test trials race vet lint e2e lab fuzz bench generate

build:
	go build -tags kustomize_disable_go_plugin_support -o bin/recorder ./cmd/recorder

dist:
	.ci/install-servers tools
	"$(TOOLS)/goreleaser" release --snapshot --clean

test:
	go test ./...

# The store's trials of kills, damage and growth at their full size, with a year of history.
trials:
	go test -count=1 -timeout 20m ./store -full

race:
	go test -race ./...

vet:
	go vet ./...
	go vet -tags e2e,lab ./...

# Built from source, since golangci-lint refuses code for a newer Go than the one that built it.
lint:
	go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0 run

e2e:
	.ci/install-servers
	go test -tags e2e -count=1 -timeout 45m $(call only,e2e)

lab:
	go test -tags e2e,lab -count=1 -timeout 30m $(call only,lab)

# A fixed number of runs of every fuzz test, beyond the seeds that `make test` runs.
fuzz:
	grep -rE --include='*_test.go' -o '^func Fuzz[A-Za-z]+' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime 2000x -fuzzminimizetime 5x "$$(dirname "$$file")" || exit; done

# For example: make bench BENCH='-pluto /path/to/pluto -seed 7 -suites cluster,files'
bench: build
	.ci/install-servers
	go run ./cmd/recorder/internal/bench $(BENCH)
	$(if $(findstring -suites,$(BENCH)),,go test -tags e2e -run '^$$' -bench Daemon -benchtime 1x -timeout 1h ./cmd/recorder/e2e)

generate:
	go generate ./...
