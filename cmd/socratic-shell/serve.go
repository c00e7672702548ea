package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/control"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run the router as an MCP server", Args: cobra.NoArgs}
	source, profile := configFlag(cmd), profileFlag(cmd)
	toolMode := cmd.Flags().String("tool-mode", "", "list `all` tools, or search for them, whatever the config says")
	cmd.Flags().BoolVar(&source.NoProject, "no-project", false, "leave out the socratic.toml of the working directory")
	front := httpFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options := router.Options{ManyClients: front.address != ""}
		switch *toolMode {
		case "":
		case "all", "search":
			options.SearchTools = new(*toolMode == "search")
		default:
			return fmt.Errorf("--tool-mode is %q; it must be all or search", *toolMode)
		}
		cfg, err := config.Load(*source)
		if err != nil {
			return err
		}
		// A client that closes our stderr must not end the session by that.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

		kind := control.HTTP
		if front.address == "" {
			kind = control.Stdio
			threadsForPipes()
		}
		r, calls, stop := runRouter(cmd.Context(), cfg, kind, options)
		defer stop()
		if kind == control.HTTP {
			front.Metrics = calls.Metrics(r.Status)
			return front.serve(cmd.Context(), r, *profile)
		}
		return r.Serve(cmd.Context(), router.SessionOptions{Profile: *profile}, os.Stdin, os.Stdout)
	}
	return cmd
}

// threadsForPipes suits the runtime to a router that blocks on pipes, whatever the machine. With fewer threads it keeps
// taking a processor from a waiting read and handing it back; more only cost memory.
func threadsForPipes() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(4)
	}
}
