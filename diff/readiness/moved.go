package readiness

import (
	"slices"
	"sync"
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
	heirs := sync.OnceValue(func() map[string]*heirs { return heirsOf(u, since) })
	worst := moved
	for _, calls := range u.builds {
		switch rhythm := w.rhythmOf(calls); {
		case rhythm.Overdue():
		case rhythm.Late() && heirs()[calls.Build.Workload].tookOver(calls.Build, rhythm):
			worst = probablyMoved
		default:
			return notMoved, stillNeeded(rhythm)
		}
	}
	if wait := w.waitForLister(u, successor); wait > 0 {
		return notMoved, wait
	}
	return worst, 0
}

// waitForLister is for a client that listed or watched the old version, and has done neither at the successor.
// Those calls may be a rare job's, hidden among the others, so they need a week in which it would have shown.
func (w watch) waitForLister(u use, successor []snapshot.BuildCalls) time.Duration {
	const collectionReads = snapshot.List | snapshot.Watch
	var last time.Time
	for _, calls := range u.builds {
		for i := range calls.Days {
			if day := &calls.Days[i]; day.Verbs&collectionReads != 0 && day.To.After(last) {
				last = day.To
			}
		}
	}
	// Only totals may be asked of a successor's calls, which are often Summed.
	repeats := func(calls snapshot.BuildCalls) bool { return calls.Verbs&collectionReads != 0 && calls.To.After(last) }
	if last.IsZero() || slices.ContainsFunc(successor, repeats) {
		return 0
	}
	return max(snapshot.Week-w.reads.Since(last).Duration(), 0)
}

func stillNeeded(rhythm diff.Rhythm) time.Duration {
	if !rhythm.Known() {
		return 0
	}
	return max(rhythm.Patience()-rhythm.Silence, 0)
}
