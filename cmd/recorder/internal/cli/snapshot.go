package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/snapshot/files"
	"recorder/snapshot/usage"
)

type snapshotFlags struct {
	label, at   string
	from        []string
	surfaceOnly bool
}

func (p *program) snapshotCommand() *cobra.Command {
	var flags snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Observe the cluster, and append what changed to its history",
		Long: `Observe the cluster, and append what changed to its history.

It also records who uses what, from object metadata, Helm releases and the API server's
metrics. With --from it reads CRDs or saved discovery documents, and needs no cluster.`,
		Example: `  recorder snapshot --label before-upgrade
  recorder snapshot --surface-only
  recorder --db operator.db snapshot --from config/crd --label v1.4.0`,
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			history, err := p.history()
			if err := errors.Join(err, app.CheckLabel(flags.label)); err != nil {
				return err
			}
			record := p.recordCluster
			if len(flags.from) > 0 {
				record = p.recordFiles
			}
			recorded, err := record(cmd.Context(), history, flags)
			if err != nil {
				return err
			}
			return cmp.Or(emit(p, recorded, render.Recorded), outcome(false, recorded.Complete()))
		},
	}
	cmd.Flags().StringVar(&flags.label, "label", "", "`name` by which --since can find this observation")
	cmd.Flags().BoolVar(&flags.surfaceOnly, "surface-only", false, "record what is served, and no evidence of use")
	cmd.Flags().StringArrayVar(&flags.from, "from", nil, "read the whole surface from a file, folder or - (`path`); repeats")
	cmd.Flags().StringVar(&flags.at, "at", "", "`time` to record for --from (default: now)")
	p.useSettings(cmd, "skip", "namespace")
	return cmd
}

func (p *program) recordCluster(ctx context.Context, history app.History, flags snapshotFlags) (app.Recorded, error) {
	if flags.at != "" {
		return app.Recorded{}, errors.New("--at goes with --from; a cluster can only be observed now")
	}
	client, err := p.connect()
	if err != nil {
		return app.Recorded{}, err
	}
	defer p.logTraffic(client)
	recorded, err := history.Observe(ctx, client, flags.label)
	if err != nil || flags.surfaceOnly {
		return recorded, err
	}
	progress := p.progress("listing objects", false)
	defer progress.finish()
	coverage, err := history.Scan(
		ctx,
		client,
		recorded.Surface,
		usage.Options{Skip: p.settings.Skip, Namespaces: p.settings.Namespace, Progress: progress.step},
	)
	recorded.Coverage = append(recorded.Coverage, coverage...)
	return recorded, err
}

func (p *program) recordFiles(ctx context.Context, history app.History, flags snapshotFlags) (app.Recorded, error) {
	if name, _, _ := p.currentContext(); name != "" && p.settings.DB == "" {
		return app.Recorded{}, fmt.Errorf("files cannot go into the history of context %s; give them their own, as in --db crds.db", name)
	}
	observation, err := files.Observe(ctx, flags.from, p.In)
	if err != nil {
		return app.Recorded{}, err
	}
	observation.Label = flags.label
	if flags.at != "" {
		observation.Time, err = app.ParseTime(flags.at, time.Now())
		if err != nil {
			return app.Recorded{}, fmt.Errorf("--at: %w", err)
		}
	}
	return history.Append(ctx, observation)
}
