# Run by packaging/dist.sh, which `make dist` calls. Nothing is published.
version: 2
project_name: socratic-shell

builds:
  - &program
    id: socratic-shell
    binary: socratic-shell
    main: ./cmd/socratic-shell
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/buildinfo.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: socratic-bot
    binary: socratic-bot
    main: ./cmd/socratic-bot

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE, README.md, socratic.toml, docs]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: One MCP entry for all your MCP servers
    homepage: https://github.com/socratic-shell/socratic-shell
    maintainer: The socratic-shell authors
    license: MIT
    section: devel
    recommends: [ca-certificates, git]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/socratic-shell/copyright }
      - { src: docs, dst: /usr/share/doc/socratic-shell/docs, type: tree }
      - { src: socratic.toml, dst: /usr/share/doc/socratic-shell/socratic.toml }

checksum:
  name_template: checksums.txt

# A tagged commit with no changes has the tag's version. Any other sorts between that tag and the next.
snapshot:
  version_template: "{{ if and .Summary (eq .Summary .Tag) }}{{ .Version }}{{ else }}{{ incpatch .Version }}-dev.g{{ .ShortCommit }}{{ end }}"

changelog:
  disable: true

release:
  disable: true
