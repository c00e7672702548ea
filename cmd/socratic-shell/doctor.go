package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, each backend, logins and the AI tools, and say how to mend them",
		Long:  "Check the config, each backend, logins and the AI tools, and say how to mend them.\nThe exit status is 1 if there is a problem; advice alone leaves it 0.",
		Args:  cobra.NoArgs,
	}
	source := configFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", 20*time.Second, "how long each backend has to list its tools")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		silenceLog(cmd)
		system, err := clients.ThisSystem(*source)
		if err != nil {
			return err
		}
		exam := doctor.Exam{
			Source: *source, Installed: system.Inspect(), Timeout: *timeout, Out: cmd.OutOrStdout(),
			NewRouter: func(cfg *config.Config) *router.Router { return newRouter(cfg, router.Options{}) },
		}
		problems, err := exam.Run(cmd.Context())
		if err == nil && problems > 0 {
			err = fmt.Errorf("found %s", english.Plural(problems, "problem", ""))
		}
		return err
	}
	return cmd
}
