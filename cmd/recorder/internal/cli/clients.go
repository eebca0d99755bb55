package cli

import (
	"context"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

func (p *program) clientsCommand() *cobra.Command {
	var since string
	var live bool
	cmd := &cobra.Command{
		Use:   "clients [RESOURCE]",
		Short: "List who uses a deprecated or no longer served version",
		Long: `List who uses a deprecated or no longer served version.

Callers come from audit logs. Without those, writers are still known from managedFields,
and the request counters show the calls of all clients together, day by day.`,
		Example: `  recorder clients
  recorder clients --live
  recorder clients cronjobs --since 7d --all`,
		Args:              arguments(cobra.MaximumNArgs(1)),
		ValidArgsFunction: p.completeResource(),
		RunE: answer(p, render.Clients, func(ctx context.Context, history app.History, args []string) (app.Clients, error) {
			if !live {
				return history.Clients(ctx, optional(args), since, p.all)
			}
			sources, done, err := p.liveSources(live)
			if err != nil {
				return app.Clients{}, err
			}
			defer done()
			sources.Since = since
			return history.LiveClients(ctx, optional(args), sources, p.all)
		}),
	}
	p.refFlag(cmd, &since, "since", "count calls from this moment on (`REF`; default: 30d)")
	cmd.Flags().BoolVar(&p.all, "all", false, "list every version, and the control plane too")
	liveFlag(cmd, &live)
	return cmd
}
