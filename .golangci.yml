version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, usestdlibvars, usetesting]
  settings:
    # Imports point down the table in docs/architecture.md. Each rule lists all that a layer may take from this module.
    depguard:
      rules:
        bot:
          list-mode: lax
          files: ["${config-path}/bot/**", "!$test"]
          deny: &others
            - pkg: github.com/socratic-shell/socratic-shell/
              desc: imports point down the table in docs/architecture.md
          allow:
            - github.com/socratic-shell/socratic-shell/bot/model$
            - github.com/socratic-shell/socratic-shell/router/catalog
            - github.com/socratic-shell/socratic-shell/router/search
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        hooks:
          list-mode: lax
          files: ["${config-path}/hooks/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/router$
            - github.com/socratic-shell/socratic-shell/router/catalog
            - github.com/socratic-shell/socratic-shell/backends/bundled/memory
            - github.com/socratic-shell/socratic-shell/backends/oauth
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        fronts:
          list-mode: lax
          files: ["${config-path}/router/{web,doctor,control,usage,broker}/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/router
            - github.com/socratic-shell/socratic-shell/backends$
            - github.com/socratic-shell/socratic-shell/backends/oauth
            - github.com/socratic-shell/socratic-shell/backends/shared
            - github.com/socratic-shell/socratic-shell/config
            - github.com/socratic-shell/socratic-shell/internal/
        router:
          list-mode: lax
          files: ["${config-path}/router/*.go", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/router/catalog
            - github.com/socratic-shell/socratic-shell/backends$
            - github.com/socratic-shell/socratic-shell/backends/oauth
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        catalog:
          list-mode: lax
          files: ["${config-path}/router/{catalog,search}/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/router/search
            - github.com/socratic-shell/socratic-shell/backends$
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        bundled:
          list-mode: lax
          files: ["${config-path}/backends/bundled/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/backends/bundled
            - github.com/socratic-shell/socratic-shell/config
            - github.com/socratic-shell/socratic-shell/internal/
        backends:
          list-mode: lax
          files: ["${config-path}/backends/*.go", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/backends/process
            - github.com/socratic-shell/socratic-shell/backends/remote
            - github.com/socratic-shell/socratic-shell/backends/shared
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        transports:
          list-mode: lax
          files: ["${config-path}/backends/{process,remote,oauth,shared}/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/backends/oauth
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        clients:
          list-mode: lax
          files: ["${config-path}/config/clients/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/config$
            - github.com/socratic-shell/socratic-shell/internal/
        base:
          list-mode: lax
          files: ["${config-path}/config/*.go", "${config-path}/internal/**", "!$test"]
          deny: *others
          allow:
            - github.com/socratic-shell/socratic-shell/internal/
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/socratic-shell/socratic-shell]
