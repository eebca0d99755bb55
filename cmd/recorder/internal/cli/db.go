package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/snapshot/files"
	"recorder/store"
)

func (p *program) dbCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "db",
		Short:   "Verify, back up, export, import or prune the history",
		Example: "  recorder db verify\n  recorder db backup before-upgrade.db",
		Args:    arguments(cobra.NoArgs),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(p.verifyCommand(), p.backupCommand(), p.exportCommand(), p.importCommand(), p.pruneCommand())
	return cmd
}

func (p *program) verifyCommand() *cobra.Command {
	var head string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check every page, checksum and index, and print the head of the hash chain",
		Long: `Check every page, checksum and index, and print the head of the hash chain.

Keep the head somewhere else. Given to --head later, it proves that the past was not rewritten.`,
		Example: "  recorder db verify\n  recorder db verify --head \"$(cat saved-head)\"",
		Args:    arguments(cobra.NoArgs),
		RunE: answer(p, render.Verified, func(ctx context.Context, history app.History, _ []string) (app.Verified, error) {
			return history.Verify(ctx, head)
		}),
	}
	cmd.Flags().StringVar(&head, "head", "", "a `hash` printed earlier, which the chain must still hold")
	return cmd
}

func (p *program) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a verified copy of the history to a new file; safe beside a daemon",
		Example: "  recorder db backup prod-2027-01-02.db",
		Args:    arguments(cobra.ExactArgs(1)),
		RunE: answer(p, render.Verified, func(ctx context.Context, history app.History, args []string) (app.Verified, error) {
			if err := history.WithFile(ctx, func(path string) error { return store.Backup(ctx, path, args[0]) }); err != nil {
				return app.Verified{}, err
			}
			return p.historyAt(args[0]).Verify(ctx, "")
		}),
	}
}

func (p *program) exportCommand() *cobra.Command {
	var salvage bool
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the whole history to standard output as JSON Lines",
		Example: `  recorder db export > history.jsonl
  recorder --db damaged.db db export --salvage | recorder --db new.db db import -`,
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			history, err := p.history()
			if err != nil {
				return err
			}
			return history.WithFile(cmd.Context(), func(path string) error {
				exported, err := store.Export(cmd.Context(), path, p.Out, salvage)
				for _, lost := range exported.Lost {
					p.log.Warn().Str("part", lost).Msg("could not be salvaged")
				}
				return cmp.Or(err, outcome(false, len(exported.Lost) == 0))
			})
		},
	}
	cmd.Flags().BoolVar(&salvage, "salvage", false, "export what is readable of a damaged file; exits 3 if something is lost")
	return cmd
}

func (p *program) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import FILE",
		Short:   "Build a new history from an export, or from - for standard input",
		Example: "  recorder --db restored.db db import history.jsonl",
		Args:    arguments(cobra.ExactArgs(1)),
		RunE: answer(p, render.Verified, func(ctx context.Context, history app.History, args []string) (app.Verified, error) {
			export := p.In
			if args[0] != files.Stdin {
				file, err := os.Open(args[0])
				if err != nil {
					return app.Verified{}, err
				}
				defer file.Close()
				export = file
			}
			return history.Import(ctx, export)
		}),
	}
}

func (p *program) pruneCommand() *cobra.Command {
	var before string
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "prune --before TIME",
		Short:   "Drop what no answer about a time or later depends on, and return the space",
		Example: "  recorder db prune --before 52w --dry-run\n  recorder db prune --before 2026-01-01",
		Args:    arguments(cobra.NoArgs),
		RunE: answer(p, render.Pruned, func(ctx context.Context, history app.History, _ []string) (app.Pruned, error) {
			if before == "" {
				return app.Pruned{}, errors.New("prune needs --before, as in --before 52w; add --dry-run to see what would go")
			}
			return history.Prune(ctx, before, dryRun)
		}),
	}
	p.refFlag(cmd, &before, "before", "the earliest moment (`REF`) about which answers must stay the same")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count what would go, and change nothing")
	return cmd
}
