package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/fleet"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
)

func (p *program) fleetCommand() *cobra.Command {
	var expected []string
	cmd := &cobra.Command{
		Use:   "fleet REPORT.json...",
		Short: "Sum up the reports of many clusters",
		Long: `Sum up the reports of many clusters: one row each, worst first, then the blockers that they share.

Each file is saved from "recorder report -o json", under a cluster name of its own.
The fleet is incomplete if a report is, if its coverage is by now over 24 hours old,
if it cannot be read, or if an expected cluster has none.`,
		Example: `  recorder report --context prod-eu --cluster-name prod-eu --live -o json > reports/prod-eu.json
  recorder fleet reports/*.json --expect prod-eu,prod-us,staging`,
		Annotations: map[string]string{extraFormats: "markdown"},
		Args:        arguments(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := p.settings.checkFailOn(); err != nil {
				return err
			}
			for i, name := range expected {
				expected[i] = strings.TrimSpace(name)
			}
			// An unset shell variable would otherwise switch the check off in silence.
			if cmd.Flags().Changed("expect") && len(expected) == 0 || slices.Contains(expected, "") {
				return withHelp(cmd, errors.New("--expect has an empty name"))
			}
			all, err := fleet.Read(cmd.Context(), paths, expected, time.Now())
			if err != nil {
				return err
			}
			all.Settings = p.settings.File
			if p.settings.Output == render.Markdown {
				err = render.FleetMarkdown(p.Out, p.style(), all)
			} else {
				err = emit(p, all, render.Fleet)
			}
			failOn := p.settings.FailOn
			return cmp.Or(err, outcome(failOn != "none" && all.HasNew(readiness.Severity(failOn)), all.Covered()))
		},
	}
	cmd.Flags().StringSliceVar(&expected, "expect", nil, "`name` of a cluster that must have a report; repeats, or comma-separated")
	cmd.Flags().BoolVar(&p.all, "all", false, "list every shared blocker with all its clusters")
	p.useSettings(cmd, "fail-on")
	return cmd
}
