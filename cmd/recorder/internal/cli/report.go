package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
)

func (p *program) reportCommand() *cobra.Command {
	var flags clusterQuestion
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Say what breaks if an operator or the cluster is upgraded",
		Long: `Say what breaks if an operator or the cluster is upgraded.

The target is any mix of --crds, --operator, --target and --like, or else the next minor release.
The verdict is ready, blocked, or incomplete when something could not be seen.
It reads the history. With --live it looks at the cluster now, and writes nothing.`,
		Example: `  helm template my-operator ./chart --include-crds | recorder report --live --crds -
  recorder report --live --operator cert-manager=1.18
  recorder report --live --prometheus monitoring/prometheus-k8s:9090
  recorder report --target 1.34 --manifests deploy/
  recorder report --like staging.db -o markdown
  recorder report --live --target current --skip audit`,
		Annotations: map[string]string{extraFormats: "markdown junit sarif html"},
		Args:        arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var page app.Page
			err := p.ask(&flags, func(history app.History) (err error) {
				if p.settings.Output == render.HTML {
					page, err = history.Page(cmd.Context(), flags.question, flags.sources)
				} else {
					page.Report, err = history.Report(cmd.Context(), flags.question, flags.sources)
				}
				return err
			})
			if err := cmp.Or(err, page.Unjudged); err != nil {
				return err
			}
			if p.settings.Output == render.HTML {
				return cmp.Or(render.Page(p.Out, page), p.outcomeOf(page.Report))
			}
			return p.verdict(page.Report)
		},
	}
	p.clusterQuestionFlags(cmd, &flags)
	return cmd
}

// clusterQuestion is what the flags of report and plan ask.
type clusterQuestion struct {
	question  app.Question
	sources   app.Sources
	live      bool
	auditLogs []string
	audit     auditFlags
}

func (p *program) clusterQuestionFlags(cmd *cobra.Command, q *clusterQuestion) {
	p.questionFlags(cmd, &q.question)
	flags := cmd.Flags()
	flags.StringVar(&q.question.HelmRelease, "release", "", "the Helm release that the chart upgrades, if several could be (`NS/NAME`)")
	flags.BoolVar(&q.live, "live", false, "look at the cluster now, and add the history if there is one")
	flags.StringArrayVar(&q.question.Manifests, "manifests", nil, "also judge the manifests in a file, folder or - (`path`); repeats")
	flags.StringArrayVar(&q.auditLogs, "audit-log", nil, "also read an audit log `file` or folder, without recording it; repeats")
	p.refFlag(cmd, &q.sources.Since, "since", "count calls from this moment on (`REF`; default: 30d)")
	p.useSettings(cmd, "skip")
	p.useSettings(cmd, prometheusFlags...)
	q.audit.addTo(cmd)
}

// ask opens the question's sources, and shows progress for as long as the answer takes.
func (p *program) ask(q *clusterQuestion, answer func(app.History) error) error {
	history, err := p.history()
	if err := cmp.Or(err, p.completeQuestion(&q.question)); err != nil {
		return err
	}
	listing, reading := p.progress("listing objects", false), p.progress("reading audit logs", true)
	if len(q.auditLogs) > 0 {
		q.sources.AuditLogs, q.sources.Audit, err = q.audit.open(p, q.auditLogs, reading)
		if err != nil {
			return err
		}
	}
	if q.live {
		q.sources.Live, err = p.connect()
		if err != nil {
			return err
		}
		defer p.logTraffic(q.sources.Live)
		q.sources.ScanProgress = listing.step
	}
	q.sources.Prometheus, err = p.prometheus(q.sources.Live)
	if err != nil {
		return err
	}
	defer reading.finish()
	defer listing.finish()
	return answer(history)
}

// questionFlags adds the flags that report and check share, the target first.
func (p *program) questionFlags(cmd *cobra.Command, question *app.Question) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&question.CRDs, "crds", nil, "target: the CRDs about to be installed, alone or in a chart (`path`); repeats")
	flags.StringArrayVar(&question.Values, "values", nil, "Helm values for every chart, or as CHART=FILE for one (`file`); repeats")
	operatorFlag(cmd, &question.Operators)
	flags.StringVar(&question.Release, "target", "", "target: a Kubernetes `release`, or current for what is broken today")
	flags.StringVar(&question.Like, "like", "", "target: an `OTHER` cluster, already upgraded: a history, or saved versions -o json")
	p.useSettings(cmd, "fail-on", "namespace", "owner", "owner-label", "exclude")
	flags.StringVar(&question.Baseline, "baseline", "", "fail only on findings that this earlier JSON report lacks (`file`)")
	flags.BoolVar(&p.all, "all", false, "list every finding in full, harmless ones too")
}

// completeQuestion adds the settings to what the flags gave.
func (p *program) completeQuestion(question *app.Question) error {
	s := p.settings
	question.Stdin, question.Skip = p.In, s.Skip
	question.Policy = readiness.Policy{
		File:       s.File,
		OwnerLabel: s.OwnerLabel, Namespaces: s.Namespace, Owners: s.Owner, Exclude: s.Exclude, Waivers: s.Waivers,
	}
	return s.checkFailOn()
}

// verdict prints a report and turns it into an exit code.
func (p *program) verdict(report app.Report) error {
	var err error
	switch p.settings.Output {
	case render.Markdown:
		err = render.ReportMarkdown(p.Out, p.style(), report)
	case render.JUnit:
		err = render.ReportJUnit(p.Out, report, p.fails)
	case render.SARIF:
		err = render.ReportSARIF(p.Out, report, Version())
	case render.JSON, render.YAML:
		err = render.ReportData(p.Out, p.settings.Output, report)
	default:
		err = render.Report(p.Out, p.style(), report)
	}
	return cmp.Or(err, p.outcomeOf(report))
}

func (p *program) outcomeOf(report app.Report) error {
	return outcome(slices.ContainsFunc(report.Findings, p.fails), report.Covered())
}

func (p *program) fails(finding readiness.Finding) bool {
	return p.settings.FailOn != "none" && !finding.Known && finding.Severity.AtLeast(readiness.Severity(p.settings.FailOn))
}
