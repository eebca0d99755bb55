package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff"
)

const refHelp = `A REF is 24h, 7d, 2w, 2027-01-02, an RFC 3339 time, a label, @12 (observation 12),
last-upgrade (just before the minor release last changed) or last-change.`

type diffFlags struct{ since, until, against, failOn string }

func (p *program) diffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff (--since REF | --against OTHER | OLD NEW)",
		Short: "Show the net change between two moments, and the clients that it affects",
		Long: `Show the net change between two moments, and the clients that it affects.

Given two files or folders of CRDs, it compares those, with no cluster and no history.

` + refHelp,
		Example: `  recorder diff --since last-upgrade
  recorder diff --since 7d --until 1d -o json
  recorder diff --against staging.db
  recorder diff --fail-on breaking released/crds config/crd`,
		Annotations: map[string]string{extraFormats: "markdown"},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := oneOf("--fail-on", flags.failOn, "change", "breaking", "none"); err != nil {
				return err
			}
			changes, err := p.compare(cmd.Context(), flags, paths)
			if err != nil {
				return err
			}
			if p.settings.Output == render.Markdown {
				err = render.DiffMarkdown(p.Out, p.style(), changes)
			} else {
				err = emit(p, changes, render.Diff)
			}
			if err != nil || flags.failOn == "none" {
				return err
			}
			fails := func(change diff.Change) bool { return change.Breaking || flags.failOn == "change" }
			return outcome(slices.ContainsFunc(changes.Changes, fails), !changes.Incomplete)
		},
	}
	p.refFlag(cmd, &flags.since, "since", "the earlier moment (`REF`)")
	p.refFlag(cmd, &flags.until, "until", "the later moment (`REF`; default: the newest observation)")
	cmd.Flags().StringVar(&flags.against, "against", "", "go from this cluster to an `OTHER`: a history, or saved versions -o json")
	cmd.Flags().StringVar(&flags.failOn, "fail-on", "none", "exit 1 on any `kind`: change, breaking or none")
	cmd.Flags().BoolVar(&p.all, "all", false, "also list compatible changes, and clients that need no action")
	return cmd
}

func (p *program) compare(ctx context.Context, flags diffFlags, paths []string) (app.Changes, error) {
	if len(paths) == 2 && cmp.Or(flags.since, flags.until, flags.against) == "" {
		return app.DiffFiles(ctx, paths[0], paths[1], p.In)
	}
	if len(paths) > 0 || (flags.since == "") == (flags.against == "") {
		return app.Changes{}, errors.New("diff takes one of --since REF, --against OTHER, or two paths; try --since last-change")
	}
	history, err := p.history()
	if err != nil {
		return app.Changes{}, err
	}
	if flags.against != "" {
		return history.Against(ctx, flags.against, flags.until)
	}
	return history.Diff(ctx, flags.since, flags.until)
}
