package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/lifecycle"
)

// Daemon is what a daemon knows, and its history does not.
type Daemon struct {
	// Failure is that of its last look at the cluster.
	Failure error
	// LongestPause is the most time between two observations while all is well.
	LongestPause time.Duration
	// Scans is set if it scans at all. NextScan is zero while a scan is under way or waits for the cluster.
	Scans    bool
	NextScan time.Time
	// Findings are those of its last report, which has the suspects. A page asks the cluster nothing.
	Findings []readiness.Finding
}

// TargetGroup is the releases of Kubernetes, or of one operator, that a page offers.
type TargetGroup struct {
	Name    string
	Choices []TargetChoice
}

// TargetChoice is one target. Value is as DaemonPage takes it.
type TargetChoice struct {
	Value, Label string
	Chosen       bool
}

// ErrBadTarget is a target that a daemon's page does not take.
var ErrBadTarget = errors.New("bad target")

// DaemonPage is Page for a target that a visitor chose: a release, "current", or OPERATOR=VERSION.
// It is never a path. An empty one is the next release.
func (h History) DaemonPage(ctx context.Context, q Question, target string, daemon Daemon) (Page, error) {
	if strings.Contains(target, "=") {
		if _, err := catalog.ParseTarget(target); err != nil {
			return Page{}, fmt.Errorf("%w: %w", ErrBadTarget, err)
		}
		q.Operators = []string{target}
	} else {
		if new(loaded).addRelease(target) != nil {
			const takes = "one Kubernetes release such as 1.33, current, or an operator's release such as cert-manager=1.16"
			return Page{}, fmt.Errorf("%w %q: give %s", ErrBadTarget, target, takes)
		}
		q.Release = target
	}
	return h.page(ctx, q, Sources{}, &daemon)
}

// furthestRelease bounds the work that a visitor can ask for: a plan has a stage for each release on the way.
func (l *loaded) furthestRelease() snapshot.Minor {
	return max(lifecycle.Newest, l.Now.Release.Minor) + 1
}

func (l *loaded) checkDaemonTarget() error {
	switch asked, current := l.Target.Release, l.Now.Release.Minor; {
	case asked != 0 && asked < current:
		return fmt.Errorf("%w %s: the cluster is already on %s; try %s or current", ErrBadTarget, asked, current, current+1)
	case asked > l.furthestRelease():
		return fmt.Errorf("%w %s: this recorder knows Kubernetes up to %s", ErrBadTarget, asked, lifecycle.Newest)
	}
	return nil
}

// targets lists the later releases of Kubernetes and of the cluster's operators, and the one that is judged.
func (l *loaded) targets() []TargetGroup {
	current := l.Now.Release.Minor
	if current == 0 {
		return nil
	}
	kubernetes := TargetGroup{"Kubernetes", []TargetChoice{{"current", "current: what is broken today", l.Target.Current}}}
	for release := current; release <= l.furthestRelease(); release++ {
		if chosen := release == l.Target.Release; chosen || release == current+1 || release > current && release <= lifecycle.Newest {
			kubernetes.Choices = append(kubernetes.Choices, TargetChoice{release.String(), "Kubernetes " + release.String(), chosen})
		}
	}
	groups := []TargetGroup{kubernetes}
	for _, operator := range catalog.Operators() {
		if group := l.targetsOf(operator); len(group.Choices) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func (l *loaded) targetsOf(operator *catalog.Operator) TargetGroup {
	installed := operator.On(l.Now, l.Evidence.Scan.Releases)
	releases := slices.DeleteFunc(operator.Releases(), func(release catalog.Release) bool {
		return len(installed.Resources) == 0 || !release.After(installed.Oldest)
	})
	var chosen catalog.Release
	if len(l.Target.Operators) > 0 && l.Target.Operators[0].Operator.Name == operator.Name {
		chosen = l.Target.Operators[0].Release
		releases = append(releases, chosen)
	}
	slices.SortFunc(releases, catalog.Release.Compare)
	group := TargetGroup{Name: operator.Name}
	if now := installed.Release(); now != "" {
		group.Name += ", now " + now
	}
	for _, release := range slices.Compact(releases) {
		label := catalog.Target{Operator: operator, Release: release}.String()
		group.Choices = append(group.Choices, TargetChoice{operator.Name + "=" + release.String(), label, release == chosen})
	}
	return group
}

func (d *Daemon) lendSuspects(findings []readiness.Finding) {
	suspects := map[string][]snapshot.Suspect{}
	for i := range d.Findings {
		if counted := d.Findings[i].Counted; counted != nil {
			suspects[d.Findings[i].ID] = counted.Suspects
		}
	}
	for i := range findings {
		if f := &findings[i]; f.Counted != nil && len(suspects[f.ID]) > 0 {
			f.AddSuspects(suspects[f.ID], nil)
		}
	}
}
