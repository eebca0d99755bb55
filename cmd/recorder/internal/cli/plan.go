package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

func (p *program) planCommand() *cobra.Command {
	var flags clusterQuestion
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Put what must be done for an upgrade in order, with an owner for each step",
		Long: `Put what must be done for an upgrade in order, with an owner for each step.

It takes the targets and sources of report, and exits as report does. Each minor release of
Kubernetes is a stage, and so is each release of an operator at which the upgrade must stop.
-o script prints a shell script for the first stage's mechanical steps; recorder runs nothing.`,
		Example: `  recorder plan --live --target 1.34
  recorder plan --live --operator external-secrets=0.17
  recorder plan --live --crds v3.yaml --via v1.yaml --via v2.yaml -o script > stage.sh
  recorder plan --target 1.34 --owner retail -o markdown`,
		Annotations: map[string]string{extraFormats: "markdown script"},
		Args:        arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var plan app.Plan
			err := p.ask(&flags, func(history app.History) (err error) {
				plan, err = history.Plan(cmd.Context(), flags.question, flags.sources)
				return err
			})
			if err != nil {
				return err
			}
			switch p.settings.Output {
			case render.Markdown:
				err = render.PlanMarkdown(p.Out, p.style(), plan)
			case render.Script:
				err = render.PlanScript(p.Out, plan)
			case render.JSON, render.YAML:
				err = render.PlanData(p.Out, p.settings.Output, plan)
			default:
				err = render.Plan(p.Out, p.style(), plan)
			}
			return cmp.Or(err, p.outcomeOf(plan.AsReport()))
		},
	}
	cmd.Flags().StringArrayVar(&flags.question.Via, "via", nil,
		"a release of the operator to stop at, if needed (`path`); repeats, oldest first")
	p.clusterQuestionFlags(cmd, &flags)
	return cmd
}
