package source

import (
	"cmp"
	"slices"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// Reading collects the parts of one record. It is safe for concurrent use.
type Reading struct {
	mutex     sync.Mutex
	parts     []snapshot.Part
	forbidden []string
	failed    []string
}

// Add keeps the outcome of one part. After an error, what was known of that part before still holds.
func (r *Reading) Add(name string, facts snapshot.Facts, err error) {
	part := snapshot.Part{Name: name, Facts: facts}
	if err != nil {
		part.Problem = cluster.Reason(err)
		r.Unread(name, err)
	}
	r.keep(part)
}

// LeftOut is the problem of a part that was not asked for.
const LeftOut = "left out"

// LeaveOut notes a part that was not asked for. What was known of it before still holds.
func (r *Reading) LeaveOut(name string) { r.keep(snapshot.Part{Name: name, Problem: LeftOut}) }

func (r *Reading) keep(part snapshot.Part) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.parts = append(r.parts, part)
}

// Unread names something that could not be read, within a part that otherwise could.
func (r *Reading) Unread(what string, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if cluster.IsForbidden(err) {
		r.forbidden = append(r.forbidden, what+": forbidden")
	} else {
		r.failed = append(r.failed, what+": "+cluster.Reason(err))
	}
}

// Record ends the reading, with a summary of what was read.
func (r *Reading) Record(summary string) snapshot.Record {
	coverage := snapshot.Coverage{State: snapshot.Complete, Detail: summary}
	switch {
	case len(r.failed) > 0:
		coverage.State, coverage.Remedy = snapshot.Partial, snapshot.MendUnread
	case len(r.forbidden) > 0:
		coverage.State, coverage.Remedy = snapshot.Forbidden, snapshot.GrantRights
	}
	coverage.Unread = slices.Concat(sortedSet(r.failed), sortedSet(r.forbidden))
	slices.SortFunc(r.parts, func(a, b snapshot.Part) int { return cmp.Compare(a.Name, b.Name) })
	return snapshot.Record{Coverage: coverage, Parts: r.parts}
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
