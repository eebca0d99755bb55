package cluster

import (
	"fmt"
	"slices"
	"strings"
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
		coverage.Detail += fmt.Sprintf("; not allowed to read %s: grant the role from `%s`, narrow with --namespace, or pass --skip %s",
			snapshot.Abridge(sortedSet(f.forbidden), 3), rbac, source)
	}
	if len(f.other) > 0 {
		coverage.State = snapshot.Partial
		coverage.Detail += fmt.Sprintf("; could not read %s; mend that, or pass --skip %s", strings.Join(sortedSet(f.other), "; "), source)
	}
	return coverage
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
