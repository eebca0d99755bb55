package daemon

import (
	"testing"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
)

func TestANewResourceIsScannedBeforeItsTurn(t *testing.T) {
	for kind, want := range map[diff.Type]bool{diff.ResourceAdded: true, diff.Schema: false} {
		d := testDaemon(t)
		d.newObserver(app.Progress{}).announce(app.Recorded{Changes: []diff.Change{{Type: kind}}})
		same(t, "scan after "+string(kind), want, len(d.scanNow) > 0)
	}
}
