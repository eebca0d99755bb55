package cli

import (
	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
)

func liveFlag(cmd *cobra.Command, live *bool) {
	cmd.Flags().BoolVar(live, "live", false, "look at the cluster now, and record nothing")
}

// liveSources connects to the cluster, if live is set. Call done before printing the answer.
func (p *program) liveSources(live bool) (sources app.Sources, done func(), err error) {
	if !live {
		return app.Sources{}, func() {}, nil
	}
	client, err := p.connect()
	if err != nil {
		return app.Sources{}, nil, err
	}
	listing := p.progress("listing objects", false)
	done = func() {
		listing.finish()
		p.logTraffic(client)
	}
	return app.Sources{Live: client, ScanProgress: listing.step}, done, nil
}
