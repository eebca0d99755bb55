package readiness

import (
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// heirs are one workload's builds that succeed at the successor. They speak for a build
// whose calls were too few to show a rhythm.
type heirs struct {
	agent string
	lives map[snapshot.Build]snapshot.Period
	// The last to start and the last to be heard stand for all, or many builds would take quadratic time.
	youngest, latest snapshot.Period
	// began is the first of their calls at the successor.
	began time.Time
	// longestOld is the calls of the build that used the old version for longest.
	longestOld snapshot.Period
}

// heirsOf gives the heirs of each workload that has some.
func heirsOf(u use, successor []snapshot.BuildCalls) map[string]*heirs {
	byWorkload, lives := map[string]*heirs{}, u.client.Lives()
	for _, calls := range successor {
		h, life := byWorkload[calls.Build.Workload], lives[calls.Build]
		if h == nil {
			h = &heirs{agent: u.client.Agent, lives: lives, began: calls.From}
			byWorkload[calls.Build.Workload] = h
		}
		if calls.From.Before(h.began) {
			h.began = calls.From
		}
		if life.From.After(h.youngest.From) {
			h.youngest = life
		}
		if life.To.After(h.latest.To) {
			h.latest = life
		}
	}
	// The use has only the builds in question. One whose calls were settled may still be the one that was replaced.
	for _, calls := range u.client.Calls {
		if h := byWorkload[calls.Build.Workload]; h != nil && calls.API == u.api && calls.Duration() > h.longestOld.Duration() {
			h.longestOld = calls.Period
		}
	}
	return byWorkload
}

func (h *heirs) tookOver(old snapshot.Build, rhythm diff.Rhythm) bool {
	// A program that keeps its agent shows a new build only by changing over, after more than a brief run.
	const briefRun = time.Hour
	switch {
	case h == nil || diff.IsGeneralTool(h.agent):
		return false
	case rhythm.Duration() >= briefRun && !h.began.Before(rhythm.To.Add(-briefRun)):
		return true
	case h.longestOld.From.Before(rhythm.From) && h.longestOld.To.After(rhythm.To):
		return false // it ran beside another build, which is the likelier one to have been replaced
	}
	life := h.lives[old]
	return !diff.IsStockName(h.agent) && (diff.TookOver(h.youngest, life) || diff.TookOver(h.latest, life))
}
