package cli

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/demo"
	"recorder/cmd/recorder/internal/render"
)

func (p *program) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Replay a captured upgrade, with no cluster",
		Long: `Replay a captured upgrade, with no cluster.

A real API server's answers and audit log go through the same code as live use, with their
times shifted to end now. The history is kept, so that the other commands can be tried on it.
It replaces nothing but an earlier demo. With -o json or yaml, it prints the diff alone.`,
		Example: `  recorder demo
  recorder demo --db demo.db && recorder --db demo.db report -o html > timeline.html`,
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			path := p.settings.DB
			if path == "" {
				// In a folder of its own, since a context may be called demo too.
				path, err = statePath(filepath.Join("demo", "demo.db"))
				if err != nil {
					return err
				}
			}
			result, err := demo.Replay(cmd.Context(), path, time.Now())
			if err != nil {
				return err
			}
			if p.settings.Output != render.Table {
				return render.Data(p.Out, p.settings.Output, result.After)
			}
			return demo.Show(p.Out, p.style(), result)
		},
	}
}
