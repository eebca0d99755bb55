package cli

import (
	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
)

func (p *program) checkCommand() *cobra.Command {
	var question app.Question
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Give the same verdict for manifests alone, with no cluster",
		Long: `Give the same verdict for manifests alone, with no cluster and no history.

A PATH is a file, a folder or - for standard input. In a folder, kustomizations are built and
charts are rendered. CRDs among the manifests define their own groups; manifests of groups that
nothing defines are counted as not judged.`,
		Example: `  recorder check --target 1.34 .
  recorder check --target 1.34 charts/shop --values prod.yaml -o sarif
  recorder check --crds new-crds.yaml deploy/
  recorder check --operator flux=2.7 clusters/`,
		Annotations: map[string]string{extraFormats: "markdown junit sarif"},
		Args:        arguments(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := p.completeQuestion(&question); err != nil {
				return err
			}
			// Manifests are all that check reads, so a setting that skips them is not meant for it.
			question.Manifests, question.Skip = paths, nil
			report, err := p.historyAt("").Check(cmd.Context(), question)
			if err != nil {
				return err
			}
			return p.verdict(report)
		},
	}
	p.questionFlags(cmd, &question)
	return cmd
}
