package cluster

import (
	"fmt"
	"slices"
	"sync"

	"recorder/snapshot"
)

// Failures collects what a source could not read. It is safe for concurrent use.
type Failures struct {
	mutex     sync.Mutex
	forbidden []string
	other     []string
}

// Add notes that something could not be read.
func (f *Failures) Add(what string, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if IsForbidden(err) {
		f.forbidden = append(f.forbidden, what)
	} else {
		f.other = append(f.other, what+": "+Reason(err))
	}
}

// Coverage describes a source, given a summary of what was read and the command that prints the rights it needs.
func (f *Failures) Coverage(source snapshot.Source, summary, rbac string) snapshot.Coverage {
	coverage := snapshot.Coverage{Source: source, State: snapshot.Complete, Detail: summary}
	if len(f.forbidden) > 0 {
		coverage.State = snapshot.Forbidden
		coverage.Detail += fmt.Sprintf("; grant the role from `%s`, narrow with --namespace, or pass --skip %s", rbac, source)
	}
	if len(f.other) > 0 {
		coverage.State = snapshot.Partial
		coverage.Detail += fmt.Sprintf("; mend what could not be read, or pass --skip %s", source)
	}
	coverage.Unread = sortedSet(f.other)
	for _, what := range sortedSet(f.forbidden) {
		coverage.Unread = append(coverage.Unread, what+": forbidden")
	}
	return coverage
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
