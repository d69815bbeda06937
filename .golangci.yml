version: "2"

run:
  build-tags: [sqlite_fts5, agents]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports go one way. Each rule keeps one layer from all that lie below it.
    depguard:
      rules:
        faces:
          files: ["**/helper/{internal,workspace}/**", "!**/helper/internal/cli/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal/cli$, desc: only main imports the command line }
            - { pkg: slackhand/helper/internal/tools$, desc: an operation does not know its faces }
        operations:
          files: ["**/helper/internal/{syncer,team,directory,slack,archive,export,account,markup,config}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/workspace$, desc: &operations operations lie above this package }
            - { pkg: slackhand/helper/internal/bridge$, desc: *operations }
            - { pkg: slackhand/helper/internal/demo$, desc: *operations }
            - { pkg: slackhand/helper/internal/doctor$, desc: *operations }
            - { pkg: slackhand/helper/internal/files$, desc: *operations }
            - { pkg: slackhand/helper/internal/forum$, desc: *operations }
            - { pkg: slackhand/helper/internal/hosted$, desc: *operations }
            - { pkg: slackhand/helper/internal/hosts$, desc: *operations }
            - { pkg: slackhand/helper/internal/keeper$, desc: *operations }
            - { pkg: slackhand/helper/internal/login$, desc: *operations }
            - { pkg: slackhand/helper/internal/outbox$, desc: *operations }
            - { pkg: slackhand/helper/internal/service$, desc: *operations }
            - { pkg: slackhand/helper/internal/view$, desc: *operations }
        syncer:
          files: ["**/helper/internal/{team,directory,slack,archive,export,account,markup,config}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal/syncer$, desc: the syncer lies above this package }
        team:
          files: ["**/helper/internal/{directory,slack,archive,export,account,markup,config}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal/team$, desc: team lies above this package }
        directory:
          files: ["**/helper/internal/{slack,archive,export,account,markup,config}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal/directory$, desc: the directory lies above this package }
        stores:
          files: ["**/helper/internal/{markup,config}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal/account$, desc: &stores the client and the stores lie above this package }
            - { pkg: slackhand/helper/internal/archive$, desc: *stores }
            - { pkg: slackhand/helper/internal/slack$, desc: *stores }
        values:
          files: ["**/helper/{message,fault}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal, desc: the public values stand alone }
            - { pkg: slackhand/helper/workspace, desc: the public values stand alone }
        simulator:
          files: ["**/helper/{internal,workspace,cmd/slackhand}/**", "!**/helper/internal/{slacksim,*test}/**", "!$test"]
          deny:
            - { pkg: slackhand/helper/internal/slacksim, desc: the simulator is no part of the product }
        templates:
          files: ["**/helper/{internal,workspace,cmd/slackhand}/**", "!**/helper/internal/{slacksim,*test}/**", "!$test"]
          deny:
            - { pkg: text/template, desc: &templates "it makes the linker keep every method, which costs megabytes at start" }
            - { pkg: html/template, desc: *templates }
