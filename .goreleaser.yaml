# SQLite needs a C compiler for each target. Run this on macOS, whose own
# compiler builds both Mac binaries, with zig installed for the Linux ones.
version: 2
project_name: slackhand

builds:
  - main: ./helper/cmd/slackhand
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    tags: [sqlite_fts5]
    flags: [-trimpath]
    ldflags: ["-s -w -X slackhand/helper/internal/build.Version={{ .Version }}"]
    env:
      - CGO_ENABLED=1
      - >-
        CC={{ if eq .Os "darwin" }}clang{{ else }}zig cc -target
        {{ if eq .Arch "amd64" }}x86_64{{ else }}aarch64{{ end }}-linux-musl{{ end }}

# install.sh relies on these two names, which `make dist` uses too.
archives:
  - name_template: "slackhand_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [install.sh, README.md, LICENSE]
checksum:
  name_template: checksums.txt

# The archives are not uploaded. RELEASES is the address that will serve them.
release:
  disable: true

# The formula is left in dist/homebrew, to be copied into a tap.
brews:
  - description: Your Slack, for coding agents
    license: MIT
    repository: { name: unused } # without a name, no formula is written
    skip_upload: true
    url_template: "{{ .Env.RELEASES }}/{{ .ArtifactName }}"
    install: |
      bin.install "slackhand"
      generate_completions_from_executable(bin/"slackhand", "completion")
    test: system bin/"slackhand", "version"
    caveats: Run `slackhand install` to set up your agents, and then `slackhand login`.
