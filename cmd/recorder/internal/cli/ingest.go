package cli

import (
	"cmp"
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
		Use:   "ingest FILE...",
		Short: "Tally audit logs into the history",
		Long: `Tally audit logs into the history: files, folders, - for standard input, plain or gzip.

Exports from EKS, GKE, AKS and OpenShift are recognised as they come.
Feeding an event again changes nothing, so overlapping logs do no harm.`,
		Example: `  recorder ingest /var/log/kubernetes/audit/
  gcloud logging read 'resource.type="k8s_cluster"' --freshness 8d --format json | recorder ingest -
  recorder ingest --covers 2027-01-01..2027-01-15 deprecated-only.json`,
		Args: arguments(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, paths []string) error {
			history, err := p.history()
			if err != nil {
				return err
			}
			progress := p.progress("reading audit logs", true)
			inputs, options, err := flags.open(p, paths, progress)
			if err != nil {
				return err
			}
			ingested, err := history.Ingest(cmd.Context(), inputs, options)
			progress.finish()
			if err != nil {
				return err
			}
			return cmp.Or(emit(p, ingested, render.Ingested), outcome(false, !ingested.Damaged))
		},
	}
	flags.addTo(cmd)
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
