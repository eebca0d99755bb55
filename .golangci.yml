version: "2"

run:
  build-tags: [e2e, lab]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        bbolt:
          files: ["!${config-path}/store/**"]
          deny:
            - pkg: go.etcd.io/bbolt
              desc: only store knows the disk format
        flags:
          files: ["!${config-path}/cmd/recorder/internal/cli/**"]
          deny:
            - pkg: github.com/spf13/cobra
              desc: flags stop in cmd/recorder/internal/cli
            - pkg: github.com/spf13/viper
              desc: settings stop in cmd/recorder/internal/cli
        store:
          files: ["${config-path}/store/**"]
          deny:
            - pkg: recorder/diff
              desc: only cmd joins store and diff
        diff:
          files: ["${config-path}/diff/**"]
          deny:
            - pkg: recorder/store
              desc: only cmd joins store and diff
        snapshot:
          files: ["${config-path}/snapshot/**"]
          deny:
            - pkg: recorder/store
              desc: store imports snapshot, never the reverse
            - pkg: recorder/diff
              desc: diff imports snapshot, never the reverse
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
