version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - depguard
    - exhaustive
    - gochecksumtype
    - misspell
    - nolintlint
  settings:
    # Imports run one way. Each folder names those of ours that it may import, so a new one needs a rule here.
    #   cli -> tools -> build -> compiler -> program -> base
    #   harness -> runtime -> program -> base
    # What embed.go carries is held to the standard library, by the strict mode.
    depguard:
      rules:
        base:
          files: ['!$test', '${base-path}/internal/base/**']
          list-mode: strict
          allow:
            - $gostd
            - github.com/cclgen/cclgen/internal/base
        program:
          files: ['!$test', '${base-path}/internal/program/**']
          list-mode: strict
          allow:
            - $gostd
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
        options:
          files: ['!$test', '${base-path}/internal/options/**']
          list-mode: strict
          allow:
            - $gostd
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/runtime/result
        runtime:
          files: ['!$test', '${base-path}/runtime/**']
          list-mode: strict
          allow:
            - $gostd
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/runtime
        runtime-without-results:
          files: ['!$test', '${base-path}/runtime/**']
          deny:
            - {pkg: github.com/cclgen/cclgen/runtime/result, desc: 'a user''s program does not link it'}
        harness:
          files: ['!$test', '${base-path}/internal/harness/**']
          list-mode: strict
          allow:
            - $gostd
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/internal/options
            - github.com/cclgen/cclgen/internal/harness
            - github.com/cclgen/cclgen/runtime
        oracle:
          files: ['!$test', '${base-path}/internal/harness/oracle/**']
          list-mode: strict
          allow:
            - $gostd
            - github.com/cclgen/cclgen/internal/program
        compiler:
          files: ['!$test', '${base-path}/internal/compiler/**']
          list-mode: lax
          allow:
            - github.com/cclgen/cclgen$
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/internal/compiler
            - github.com/cclgen/cclgen/templates
          deny:
            - {pkg: github.com/cclgen/cclgen, desc: 'the compiler lies below the build and apart from the runtime'}
            - {pkg: os/exec, desc: 'the compiler starts no process'}
            - {pkg: C, desc: 'the compiler uses no cgo'}
            - {pkg: unsafe, desc: 'the compiler uses no cgo'}
        build:
          files: ['!$test', '${base-path}/internal/build/**']
          list-mode: lax
          allow:
            - github.com/cclgen/cclgen$
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/internal/options
            - github.com/cclgen/cclgen/internal/compiler
            - github.com/cclgen/cclgen/internal/build
            - github.com/cclgen/cclgen/runtime/result
          deny:
            - {pkg: github.com/cclgen/cclgen, desc: 'the build lies below the tools, and links no harness'}
        tools:
          files: ['!$test', '${base-path}/internal/tools/**']
          list-mode: lax
          allow:
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/internal/options
            - github.com/cclgen/cclgen/internal/compiler
            - github.com/cclgen/cclgen/internal/build
            - github.com/cclgen/cclgen/internal/tools
            - github.com/cclgen/cclgen/recipes
            - github.com/cclgen/cclgen/runtime/result
          deny:
            - {pkg: github.com/cclgen/cclgen, desc: 'the tools lie below the command, and link no harness'}
        cli:
          files: ['!$test', '${base-path}/internal/cli/**']
          list-mode: lax
          allow:
            - github.com/cclgen/cclgen/internal/base
            - github.com/cclgen/cclgen/internal/program
            - github.com/cclgen/cclgen/internal/options
            - github.com/cclgen/cclgen/internal/compiler
            - github.com/cclgen/cclgen/internal/build
            - github.com/cclgen/cclgen/internal/tools
            - github.com/cclgen/cclgen/runtime/result
          deny:
            - {pkg: github.com/cclgen/cclgen, desc: 'the command links no harness and no test support'}
        test-support:
          files: ['!$test', '${base-path}/**', '!${base-path}/internal/testing/**']
          deny:
            - {pkg: github.com/cclgen/cclgen/internal/testing, desc: 'only tests import it'}
        unknown-folder:
          files: ['${base-path}/internal/**', '!${base-path}/internal/{base,program,options,compiler,harness,build,tools,cli,testing}/**']
          list-mode: strict
          allow: [nothing]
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
