package cli

import (
	"context"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

func (p *program) versionsCommand() *cobra.Command {
	var at string
	var live bool
	cmd := &cobra.Command{
		Use:   "versions [RESOURCE]",
		Short: "Show each resource's served, preferred, most stable and storage versions",
		Long: `Show each resource's served, preferred, most stable and storage versions.

Preferred is the one version that the server advertises for a whole group; a resource may not
exist in it. Most stable is the best that the resource is served at: v2, v1, v3beta1, v4alpha1.`,
		Example: `  recorder versions hpa
  recorder versions --live
  recorder versions --at last-upgrade
  recorder versions -o json > staging.json    # for --like and --against elsewhere`,
		Args:              arguments(cobra.MaximumNArgs(1)),
		ValidArgsFunction: p.completeResource(),
		RunE: answer(p, render.Versions, func(ctx context.Context, history app.History, args []string) (app.Versions, error) {
			if !live {
				return history.Versions(ctx, optional(args), at)
			}
			sources, done, err := p.liveSources(live)
			if err != nil {
				return app.Versions{}, err
			}
			defer done()
			return history.LiveVersions(ctx, optional(args), sources)
		}),
	}
	p.refFlag(cmd, &at, "at", "the moment to show (`REF`; default: the newest observation)")
	liveFlag(cmd, &live)
	cmd.MarkFlagsMutuallyExclusive("at", "live")
	return cmd
}
