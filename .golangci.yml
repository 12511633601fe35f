version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      - linters: [errcheck]
        source: 'defer \S+\.Close\(\)'
      # The responses that tests make up have nothing to close.
      - linters: [bodyclose]
        path: _test\.go
      # Examples end with log.Fatal, as users' programs do.
      - linters: [gocritic]
        path: example(_\w+)?_test\.go
        text: exitAfterDefer
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
