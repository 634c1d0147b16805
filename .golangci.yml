version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - misspell
    - nolintlint
  settings:
    errcheck:
      # A message that cannot be printed has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
