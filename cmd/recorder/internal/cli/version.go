package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// version is set by the linker in a release.
var version string

// Version is that of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

type versionDocument struct {
	app.Document
	Version string `json:"version"`
	// Kubernetes is the newest release in the lifecycle table.
	Kubernetes snapshot.Minor `json:"kubernetes"`
}

func (p *program) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this build's version, and the newest Kubernetes release that it knows",
		Example: "  recorder version -o json",
		Args:    arguments(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			return emit(
				p,
				versionDocument{app.NewDocument(), Version(), lifecycle.Newest},
				func(w io.Writer, _ render.Style, d versionDocument) error {
					_, err := fmt.Fprintf(w, "recorder %s, which knows Kubernetes up to %s\n", d.Version, d.Kubernetes)
					return err
				},
			)
		},
	}
}
