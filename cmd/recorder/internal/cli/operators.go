package cli

import (
	"context"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
	"recorder/snapshot/catalog"
)

func (p *program) operatorsCommand() *cobra.Command {
	var live, listCatalog bool
	onCluster := answer(p, render.Operators, func(ctx context.Context, history app.History, _ []string) (app.Operators, error) {
		question := app.Question{Skip: p.settings.Skip, Policy: readiness.Policy{File: p.settings.File, Waivers: p.settings.Waivers}}
		sources, done, err := p.liveSources(live)
		if err != nil {
			return app.Operators{}, err
		}
		defer done()
		return history.Operators(ctx, question, sources)
	})
	cmd := &cobra.Command{
		Use:   "operators",
		Short: "List the cluster's operators, and the first release of each that breaks something",
		Long: `List the cluster's operators, and the first release of each that breaks something.

An operator's release is told from a label on its CRDs, from Helm, or from the CRDs themselves.
Groups outside the catalog are listed too. It reads the history, or with --live the cluster.`,
		Example: `  recorder operators --live
  recorder operators --catalog    # the operators and releases that --operator takes`,
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if listCatalog {
				return emit(p, app.ListCatalog(), render.Catalog)
			}
			return onCluster(cmd, args)
		},
	}
	liveFlag(cmd, &live)
	cmd.Flags().BoolVar(&listCatalog, "catalog", false, "list the operators that recorder knows, with no cluster")
	cmd.MarkFlagsMutuallyExclusive("live", "catalog")
	p.useSettings(cmd, "skip")
	return cmd
}

// operatorFlag adds the target that names a release in the catalog.
func operatorFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "operator", nil, "target: a release of a known operator, as `NAME=VERSION`; repeats")
	_ = cmd.RegisterFlagCompletionFunc("operator", completeOperator) // it fails only for a flag that does not exist
}

func completeOperator(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var targets []cobra.Completion
	for _, operator := range catalog.Operators() {
		for _, release := range operator.Releases() {
			targets = append(targets, operator.Name+"="+release.String())
		}
	}
	return targets, cobra.ShellCompDirectiveNoFileComp
}
