package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
	"github.com/socratic-shell/socratic-shell/router"
)

func callCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call TOOL [JSON]",
		Short: "Call a tool and print its result",
		Long: "Call a tool by its listed name. JSON is an object of arguments; - reads it from stdin.\n" +
			"A result that is all text is printed as text, and any other as JSON. If the tool fails, the exit status is 1.",
		Args: cobra.RangeArgs(1, 2),
	}
	source, profile := configFlag(cmd), profileFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the whole result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load(*source)
		if err != nil {
			return err
		}
		arguments, err := callArguments(cmd.InOrStdin(), args[1:], cfg.Router.MaxMessageSize)
		if err != nil {
			return err
		}
		return withSession(cfg, *profile, func(session *router.Session) error {
			result, err := session.Call(cmd.Context(), args[0], arguments)
			if err != nil {
				return err
			}
			text := strings.Join(result.Texts, "\n")
			if *asJSON || !result.AllText {
				text = string(result.JSON)
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), text); err != nil || !result.IsError {
				return err
			}
			return errors.New("the tool reported a failure")
		})
	}
	return cmd
}

func callArguments(stdin io.Reader, args []string, limit int) ([]byte, error) {
	switch {
	case len(args) == 0:
		return nil, nil
	case args[0] != "-":
		return []byte(args[0]), nil
	}
	data, err := io.ReadAll(io.LimitReader(stdin, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("stdin holds more than max_message_size (%s); send less, or raise that limit under [router]", humanize.Bytes(uint64(limit)))
	}
	return textfile.Decode(data), nil
}
