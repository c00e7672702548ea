package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

func toolsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tools", Short: "List or search the tools that the router offers", Args: cobra.NoArgs}
	source, profile := configFlag(cmd), profileFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the whole definitions, as tools/list gives them")
	query := cmd.Flags().String("search", "", "show the tools that best fit this `query`")
	limit := cmd.Flags().Int("limit", 10, "how many tools a search shows")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(*source)
		if err != nil {
			return err
		}
		return withSession(cfg, *profile, func(session *router.Session) error {
			all := session.Catalog(cmd.Context())
			tools := all.Tools()
			if *query != "" {
				if tools = all.Search(*query, max(*limit, 1)); len(tools) == 0 {
					cmd.PrintErrln("No tool fits. Try other words, or the name of the product.")
				}
			}
			if *asJSON {
				return printDefinitions(cmd.OutOrStdout(), tools)
			}
			return printTools(cmd.OutOrStdout(), tools)
		})
	}
	return cmd
}

func printDefinitions(out io.Writer, tools []*catalog.Entry) error {
	definitions := make([]wire.Raw, len(tools))
	for i, tool := range tools {
		definitions[i] = tool.Definition()
	}
	_, err := fmt.Fprintf(out, "{\"tools\":%s}\n", []byte(wire.Array(definitions...)))
	return err
}

// printTools gives each tool a line: its name, and the start of its description.
func printTools(out io.Writer, tools []*catalog.Entry) error {
	const width = 90
	column := 0
	for _, tool := range tools {
		column = max(column, len(tool.Name))
	}
	lines := bufio.NewWriterSize(out, 64<<10)
	for _, tool := range tools {
		first, _, _ := strings.Cut(strings.TrimSpace(tool.MaskedDescription()), "\n")
		summary := strings.Join(strings.FieldsFunc(first, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
		if utf8.RuneCountInString(summary) > width {
			summary = fmt.Sprintf("%.*s…", width-1, summary)
		}
		fmt.Fprintf(lines, "%-*s  %s\n", column, tool.Name, summary)
	}
	return lines.Flush()
}
