package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

func (p *program) ingestCommand() *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "ingest [FILE...]",
		Short: "Tally audit logs or a Prometheus's request counters into the history",
		Long: `Tally audit logs into the history: files, folders, - for standard input, plain or gzip.

Exports from EKS, GKE, AKS and OpenShift are recognised as they come.
Feeding an event again changes nothing, so overlapping logs do no harm.

With --prometheus it also takes the API servers' request counters of the window, and needs no file.`,
		Example: `  recorder ingest /var/log/kubernetes/audit/
  gcloud logging read 'resource.type="k8s_cluster"' --freshness 8d --format json | recorder ingest -
  recorder ingest --covers 2027-01-01..2027-01-15 deprecated-only.json
  recorder ingest --prometheus http://prometheus:9090`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			from, err := p.prometheus(nil)
			if err != nil {
				return err
			}
			if from == nil && len(paths) == 0 {
				return withHelp(cmd, errors.New("give at least one audit log, or --prometheus"))
			}
			history, err := p.history()
			if err != nil {
				return err
			}
			progress := p.progress("reading audit logs", true)
			inputs, options, err := flags.open(p, paths, progress)
			if err != nil {
				return err
			}
			ingested, err := history.IngestWith(cmd.Context(), from, inputs, options)
			progress.finish()
			if err != nil {
				return err
			}
			return cmp.Or(emit(p, ingested, render.Ingested), outcome(false, !ingested.Damaged))
		},
	}
	flags.addTo(cmd)
	p.useSettings(cmd, prometheusFlags...)
	return cmd
}

const fromClusterUsage = "`name` of the cluster to take from an audit export of several"

// auditFlags say how to read audit logs.
type auditFlags struct{ covers, cluster string }

func (f *auditFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.covers, "covers", "", "period that a filtered audit export accounts for, as `FROM..TO`")
	cmd.Flags().StringVar(&f.cluster, "from-cluster", "", fromClusterUsage)
}

func (f *auditFlags) open(p *program, paths []string, progress *progress) (inputs []audit.Input, options audit.Options, err error) {
	if f.covers != "" {
		options.Covers, err = parsePeriod(f.covers, time.Now())
		if err != nil {
			return nil, options, err
		}
	}
	if len(paths) == 0 {
		return nil, options, nil
	}
	inputs, err = audit.Find(paths, p.In)
	var total int64
	for _, input := range inputs {
		total += input.Size
	}
	options.Cluster = cmp.Or(f.cluster, p.settings.FromCluster)
	options.Progress = func(bytes int64) { progress.add(bytes, total) }
	return inputs, options, err
}

// parsePeriod ends a period at now at the latest, since no log covers the future.
func parsePeriod(text string, now time.Time) (snapshot.Period, error) {
	start, end, _ := strings.Cut(text, "..")
	if end == "" || end == "now" {
		end = "0s"
	}
	from, fromErr := app.ParseTime(start, now)
	to, toErr := app.ParseTime(end, now)
	if to.After(now) {
		to = now.UTC()
	}
	if fromErr != nil || toErr != nil || !strings.Contains(text, "..") || !from.Before(to) {
		return snapshot.Period{}, fmt.Errorf(
			"--covers %q is not a period in the past; write it like 2027-01-01..2027-01-15 or 14d..now", text)
	}
	return snapshot.Period{From: from, To: to}, nil
}
