version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - lll
    - misspell
    - nilerr
    - unconvert
  settings:
    lll:
      line-length: 140
      tab-width: 4
  exclusions:
    rules:
      # A struct tag cannot be wrapped.
      - linters: [lll]
        source: 'doc:"'
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
