package readiness

import (
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// move is how sure it is that a client has left a version for its successor.
type move int

const (
	notMoved move = iota
	probablyMoved
	moved
)

// watch is the time in which the audit log would have shown a call.
type watch struct {
	since         time.Time
	reads, writes snapshot.Periods
}

func watchOf(evidence *snapshot.Evidence) watch {
	w := watch{since: evidence.Window.From}
	if evidence.Tally != nil {
		w.reads = evidence.Tally.Coverage.Reads.With(snapshot.LongestSilence).Within(evidence.Window)
		w.writes = evidence.Tally.Coverage.Logged.With(snapshot.LongestSilence).Within(evidence.Window)
	}
	return w
}

func (w watch) rhythmOf(builds ...snapshot.BuildCalls) diff.Rhythm {
	watched := w.reads
	if diff.Sum(builds).Verbs&snapshot.Reads == 0 {
		watched = w.writes
	}
	return diff.RhythmOfCalls(builds, w.since, watched)
}

// atSuccessor lists a client's calls on the versions that replace an API.
func atSuccessor(up *upgrade, client *diff.Client, api snapshot.API) []snapshot.BuildCalls {
	var found []snapshot.BuildCalls
	for candidate, builds := range client.ByAPI {
		if up.succeeds(candidate, api) {
			found = append(found, builds...)
		}
	}
	return found
}

// moveOf judges a use by its own client's calls alone. If the client may have moved and has
// not been silent for long enough, it also gives the silence that is still needed.
func (w watch) moveOf(u use, successor []snapshot.BuildCalls) (move, time.Duration) {
	old := diff.Sum(u.builds)
	// Any script reads at the successor with a general tool, which says nothing of the one that writes.
	mustWrite := diff.IsGeneralTool(u.client.Agent) && old.Verbs&snapshot.Writes != 0
	since := slices.DeleteFunc(slices.Clone(successor), func(calls snapshot.BuildCalls) bool {
		return !calls.LastSuccess.After(old.To) || mustWrite && !calls.LastWrite.After(old.To)
	})
	counted := func(calls snapshot.BuildCalls) bool { return calls.Source != snapshot.SourceAudit }
	if len(since) == 0 || slices.ContainsFunc(u.builds, counted) {
		return notMoved, 0
	}
	// Together the builds show a job that is rebuilt for each run. Apart, they show a rare job beside a busy one.
	if len(u.builds) > 1 {
		if together := w.rhythmOf(u.builds...); !together.Late() {
			return notMoved, stillNeeded(together)
		}
	}
	heirs := heirsOf(u, since)
	worst := moved
	for _, calls := range u.builds {
		switch rhythm := w.rhythmOf(calls); {
		case rhythm.Overdue():
		case rhythm.Late() && heirs.tookOver(calls.Build, rhythm):
			worst = probablyMoved
		default:
			return notMoved, stillNeeded(rhythm)
		}
	}
	return worst, 0
}

func stillNeeded(rhythm diff.Rhythm) time.Duration {
	if !rhythm.Known() {
		return 0
	}
	return max(rhythm.Patience()-rhythm.Silence, 0)
}

// heirs are a client's builds that succeed at the successor. They speak for a build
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

func heirsOf(u use, successor []snapshot.BuildCalls) heirs {
	h := heirs{agent: u.client.Agent, lives: u.client.Lives(), began: diff.Sum(successor).From}
	for _, calls := range u.builds {
		if calls.Duration() > h.longestOld.Duration() {
			h.longestOld = calls.Period
		}
	}
	for _, calls := range successor {
		life := h.lives[calls.Build]
		if life.From.After(h.youngest.From) {
			h.youngest = life
		}
		if life.To.After(h.latest.To) {
			h.latest = life
		}
	}
	return h
}

func (h heirs) tookOver(old snapshot.Build, rhythm diff.Rhythm) bool {
	// A program that keeps its agent shows a new build only by changing over, after more than a brief run.
	const briefRun = time.Hour
	switch {
	case diff.IsGeneralTool(h.agent):
		return false
	case rhythm.Duration() >= briefRun && !h.began.Before(rhythm.To.Add(-briefRun)):
		return true
	case h.longestOld.From.Before(rhythm.From) && h.longestOld.To.After(rhythm.To):
		return false // it ran beside another build, which is the likelier one to have been replaced
	}
	life := h.lives[old]
	return !diff.IsStockName(h.agent) && (diff.TookOver(h.youngest, life) || diff.TookOver(h.latest, life))
}
