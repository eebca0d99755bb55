package cli

import (
	"context"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

func (p *program) logCommand() *cobra.Command {
	var since, until string
	cmd := &cobra.Command{
		Use:   "log [RESOURCE]",
		Short: "List every change, in order",
		Long:  "List every change, in order.\n\n" + refHelp,
		Example: `  recorder log
  recorder log cronjobs --since 2w`,
		Args:              arguments(cobra.MaximumNArgs(1)),
		ValidArgsFunction: p.completeResource(),
		RunE: answer(p, render.Log, func(ctx context.Context, history app.History, args []string) (app.Changes, error) {
			return history.Log(
				ctx,
				app.LogQuery{Resource: optional(args), Since: since, Until: until, WithoutClients: p.settings.Output == render.Table},
			)
		}),
	}
	p.refFlag(cmd, &since, "since", "start after this moment (`REF`; default: the first observation)")
	p.refFlag(cmd, &until, "until", "end at this moment (`REF`; default: the newest observation)")
	cmd.Flags().BoolVar(&p.all, "all", false, "also list compatible schema and column changes")
	return cmd
}
