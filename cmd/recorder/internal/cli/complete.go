package cli

import (
	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

// refFlag adds a flag that takes a REF, and completes it with the history's labels.
func (p *program) refFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage)
	// Registering fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, p.completeFrom(func(names app.Names) []string {
		return append(names.Labels, app.LastUpgrade, app.LastChange, "24h", "7d")
	}))
}

func (p *program) completeResource() cobra.CompletionFunc {
	return p.completeFrom(func(names app.Names) []string { return names.Resources })
}

// completeFrom offers what it can, since a completion has nowhere to show an error.
func (p *program) completeFrom(pick func(app.Names) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var names app.Names
		// Flags are parsed after the hook that loads settings for other commands.
		if p.setUp(cmd) == nil {
			if history, err := p.history(); err == nil {
				names, _ = history.Names(cmd.Context())
			}
		}
		var words []cobra.Completion
		for _, name := range pick(names) {
			words = append(words, render.Text(name))
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}
