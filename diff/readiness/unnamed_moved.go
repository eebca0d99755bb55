package readiness

import (
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// dropMoved sets aside the calls whose caller has left for the successor.
func (u *unnamedCalls) dropMoved(x *index, counted map[snapshot.API][]*snapshot.CountedDay) {
	var successor countedDays
	for api, days := range counted {
		if x.upgrade.succeeds(api, u.api) {
			successor = append(successor, days...)
		}
	}
	watched := x.Evidence.Counts.Coverage.Watched().Within(x.Evidence.Window)
	rhythm := diff.RhythmOf(slices.Values(u.live.active()), watched, snapshot.SlotLength)
	if rhythm.Known() {
		u.wait, u.overdue = max(rhythm.Patience()-rhythm.Silence, 0), rhythm.Overdue()
	}
	if wait := u.live.scheduledWait(watched); wait > 0 {
		u.wait = max(u.wait, wait)
		return
	}
	switch {
	case rhythm.Overdue() && !isRecent(x, u.live):
		u.settled = !isRecent(x, u.past)
		u.setAside(u.live, nil, "The calls have stopped: they are overdue by their own rhythm, and a week has passed without one.")
	case rhythm.Overdue() && u.live.haveGoneTo(successor):
		u.setAside(u.live, nil, "The caller has probably moved: the calls are overdue by their own rhythm, and the successor is called.")
	default:
		u.dropMovedWatcher(successor, watched)
		u.dropStoppedInformer(x)
		u.dropMovedWriters(x)
	}
}

// scheduledWait finds a job that hides behind a busier caller, by a verb that comes at even
// intervals. It gives the silence that such a verb still needs to be late.
func (days countedDays) scheduledWait(watched snapshot.Periods) (wait time.Duration) {
	const shortest, tolerance = 45 * time.Minute, snapshot.CoarsestStep + 2*snapshot.SlotLength
	for verb := snapshot.Get; verb <= snapshot.OtherVerb; verb <<= 1 {
		same, _ := days.splitVerbs(verb &^ snapshot.Watch)
		active := same.active()
		var gaps []time.Duration
		for _, gap := range active.Gaps() {
			gaps = append(gaps, gap.Duration())
		}
		if len(gaps) < 2 || slices.Min(gaps) < shortest || slices.Max(gaps) > slices.Min(gaps)+2*tolerance {
			continue
		}
		if rhythm := diff.RhythmOf(slices.Values(active), watched, snapshot.SlotLength); !rhythm.Late() {
			wait = max(wait, rhythm.Patience()-rhythm.Silence, snapshot.SlotLength)
		}
	}
	return wait
}

// haveGoneTo reports whether the successor shows what the caller would do there. The garbage
// collector always has a watch on it, so only a further one is a sign of a watcher.
func (days countedDays) haveGoneTo(successor countedDays) bool {
	// A new pod may start a little before the old one stops.
	const overlap = 2 * time.Minute
	if watchedAt, _ := days.lastWatch(); !watchedAt.IsZero() {
		began := days.active().Span().From
		return slices.ContainsFunc(successor, func(day *snapshot.CountedDay) bool {
			return day.Opened.After(began) && !day.Opened.Before(watchedAt.Add(-overlap))
		})
	}
	last := days.total().To
	return slices.ContainsFunc(successor, func(day *snapshot.CountedDay) bool {
		return day.Verb != snapshot.Watch && day.Outcomes&snapshot.Answered != 0 && day.To.After(last)
	})
}

// dropMovedWatcher needs no wait: an informer opens its watch again within seconds, so one that stays closed is overdue.
func (u *unnamedCalls) dropMovedWatcher(successor countedDays, watched snapshot.Periods) {
	watchedAt, _ := u.live.lastWatch()
	watches, _ := u.live.splitVerbs(snapshot.Watch)
	ended := watches.total().To
	// A server that dies counts no end of its watches.
	closed := ended.After(watchedAt) && len(watched.Since(ended)) > 0 || watched.Since(watchedAt).Duration() > snapshot.LongestSilence
	if watchedAt.IsZero() || !closed || !u.live.areInformers() || !u.live.haveGoneTo(successor) {
		return
	}
	its, rest := u.live.split(func(day *snapshot.CountedDay) bool {
		silentSince := day.Verb&(snapshot.List|snapshot.Watch) != 0 || watched.Since(day.To).Duration() > 0
		return !day.To.After(ended) && silentSince
	})
	// A watch that ends long after the last was seen open is another caller's, such as a job that waits for an object.
	if ended.Sub(watchedAt) <= snapshot.MaxAge+snapshot.CoarsestStep {
		u.setAside(its, rest, "The caller has probably moved: its watch has closed, and one has opened at the successor.")
	}
}

// dropStoppedInformer sets aside an informer that ran and stopped before the first sample.
// The garbage collector leaves just that behind when a CRD gains a version.
func (u *unnamedCalls) dropStoppedInformer(x *index) {
	reads, rest := u.live.splitVerbs(snapshot.List | snapshot.Watch)
	if x.Now.Resources[u.api.ResourceID()].CRD == nil || !reads.areInformers() || !reads.areUndated() {
		return
	}
	if isRecent(x, reads) {
		u.doubt = "a watcher has stopped, and nothing shows when, or whether for good"
	}
	u.setAside(reads, rest,
		"Watched since an API server started, and no longer: by a client, or by the garbage collector while it was offered first.")
}

func (days countedDays) areUndated() bool {
	return !slices.ContainsFunc(days, func(day *snapshot.CountedDay) bool { return !day.Undated })
}

// dropMovedWriters sets aside the calls on single objects that ended when a manager wrote its object at a newer version.
func (u *unnamedCalls) dropMovedWriters(x *index) {
	calls, rest := u.live.splitVerbs(snapshot.Get | snapshot.Writes)
	if len(calls) == 0 {
		return
	}
	total := calls.total()
	moved := lastMoveOfAWriter(x, u.api)
	if deployed := lastMoveOfADeployer(x, u.api, total.Verbs); deployed.After(moved) {
		moved = deployed
	}
	if moved.IsZero() || moved.Before(total.From.Truncate(time.Second)) {
		return
	}
	_, dated := calls.split(func(day *snapshot.CountedDay) bool { return day.Undated })
	if dated.total().To.After(moved.Add(snapshot.SlotLength)) {
		return
	}
	if isRecent(x, calls) && (len(dated) < len(calls) || !total.To.Add(snapshot.LongestSilence).Before(x.Evidence.Window.To)) {
		u.doubt = "a writer has moved, and nothing shows yet that all the calls were its own"
	}
	u.setAside(calls, rest, "The caller has probably moved: a field manager that wrote this version has since written a newer one.")
}

// lastMoveOfAWriter is the newest write at another version by a manager whose write at the API it supersedes.
func lastMoveOfAWriter(x *index, api snapshot.API) (moved time.Time) {
	for object := range x.objects.all {
		if object.resource != api.ResourceID() {
			continue
		}
		for _, old := range object.Writes {
			if old.APIVersion != api.GroupVersion() || !object.Superseded(old) {
				continue
			}
			for _, write := range object.Writes {
				if write.Manager == old.Manager && write.Time.After(moved) {
					moved = write.Time
				}
			}
		}
	}
	return moved
}
