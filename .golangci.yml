version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - exhaustive
    - gochecksumtype
    - misspell
    - nolintlint
  settings:
    errcheck:
      # A message that cannot be printed has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    # A switch names every constant of its type, and a default excuses none: a new one would fall into it unseen.
    # A switch that is partial by design says why, after //exhaustive:ignore. A map that must be whole says
    # //exhaustive:enforce, and an interface whose type switches must be whole says //sumtype:decl.
    exhaustive:
      check: [switch, map]
      default-signifies-exhaustive: false
      explicit-exhaustive-map: true
      ignore-enum-types: '/token\.(Token|Type)$' # of Go's scanner and the YAML library
      ignore-enum-members: '\.WideSum$' # no tensor has it
    gochecksumtype:
      default-signifies-exhaustive: false

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
