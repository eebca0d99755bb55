# `make dist` builds these archives into dist/. Nothing is published.
version: 2
project_name: recorder

before:
  hooks: [.ci/notices bin/THIRD_PARTY_NOTICES.txt]

builds:
  - main: ./cmd/recorder
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X recorder/cmd/recorder/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - README.md
      - LICENSE
      - config.yaml
      - docs
      - {src: bin/THIRD_PARTY_NOTICES.txt, strip_parent: true}

checksum:
  name_template: checksums.txt

# As `git describe` has it: the tag alone on a clean, tagged commit.
snapshot:
  version_template: '{{ trimprefix .Summary "v" }}'

changelog:
  disable: true

release:
  disable: true
