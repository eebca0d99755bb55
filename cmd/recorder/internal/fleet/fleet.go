// Package fleet sums up the saved reports of many clusters.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Fleet is the answer of fleet: the reports of many clusters as one.
type Fleet struct {
	app.Document
	Time    time.Time         `json:"time"`
	Verdict readiness.Verdict `json:"verdict"`
	// Settings names the settings file that had a say, if one did.
	Settings string `json:"settings,omitempty"`
	// Clusters come worst first.
	Clusters   []Cluster          `json:"clusters"`
	Shared     []SharedCause      `json:"shared"`
	Unreadable []UnreadableReport `json:"unreadable"`
}

// Cluster is one cluster's report in brief, or the lack of one.
type Cluster struct {
	Cluster string `json:"cluster"`
	// File is empty for an expected cluster that has no report.
	File     string            `json:"file"`
	Release  string            `json:"release"`
	Target   string            `json:"target"`
	Verdict  readiness.Verdict `json:"verdict"`
	Blockers int               `json:"blockers"`
	Warnings int               `json:"warnings"`
	// CoveredTo is where the source that ends first ends. The age of coverage counts from it.
	CoveredTo time.Time `json:"coveredTo,omitzero"`
	// Gaps say why a verdict cannot be ready, blockers apart.
	Gaps    []string          `json:"gaps"`
	Skipped []snapshot.Source `json:"skipped"`
	Scope   string            `json:"scope,omitempty"`

	// worstNew is the highest severity among the findings that no baseline had.
	worstNew readiness.Severity
	blockers []blocker
}

// UnreadableReport is a file that gave no row.
type UnreadableReport struct {
	File  string `json:"file"`
	Error string `json:"error"`
}

// Read sums up saved reports as they stand at a time. Only a little of each is kept.
func Read(ctx context.Context, paths, expected []string, now time.Time) (Fleet, error) {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	rows, failures := make([]Cluster, len(paths)), make([]error, len(paths))
	var reads errgroup.Group
	reads.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		reads.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			report, err := app.ReadReport(path)
			rows[i], failures[i] = brief(report, path, now), err
			return nil
		})
	}
	if err := reads.Wait(); err != nil {
		return Fleet{}, err
	}

	fleet := Fleet{Document: app.NewDocument(), Time: now.UTC(), Clusters: []Cluster{}, Unreadable: []UnreadableReport{}}
	fileOf := map[string]string{}
	for i, row := range rows {
		if failures[i] != nil {
			fleet.Unreadable = append(fleet.Unreadable, UnreadableReport{File: paths[i], Error: failures[i].Error()})
			continue
		}
		if first, taken := fileOf[row.Cluster]; taken {
			return Fleet{}, fmt.Errorf(
				"%s and %s are both reports of cluster %q; give one report for each cluster, and tell them apart with "+
					"`recorder report --cluster-name NAME`",
				first,
				row.File,
				row.Cluster,
			)
		}
		fleet.Clusters, fileOf[row.Cluster] = append(fleet.Clusters, row), row.File
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(expected))) {
		if fileOf[name] == "" {
			fleet.Clusters = append(
				fleet.Clusters,
				Cluster{Cluster: name, Verdict: readiness.Incomplete, Gaps: []string{"no report"}, Skipped: []snapshot.Source{}},
			)
		}
	}
	slices.SortFunc(fleet.Clusters, worseFirst)
	fleet.Shared = sharedCauses(fleet.Clusters)
	fleet.Verdict = verdictOf(fleet.Count(readiness.Blocked) > 0, fleet.Covered())
	return fleet, nil
}

func brief(report app.Report, path string, now time.Time) Cluster {
	row := Cluster{
		// A report from check may have no cluster.
		Cluster: cmp.Or(report.Cluster, path), File: path, Release: report.Release, Target: report.Target, Scope: report.Scope,
		Blockers: report.Count(readiness.Blocker), Warnings: report.Count(readiness.Warning),
		CoveredTo: report.Time.UTC(), Gaps: []string{}, Skipped: []snapshot.Source{}, worstNew: readiness.Info,
	}
	for _, finding := range report.Findings {
		if !finding.Known && finding.Severity.AtLeast(row.worstNew) {
			row.worstNew = finding.Severity
		}
		if finding.Severity == readiness.Blocker {
			row.blockers = append(row.blockers, blockerOf(finding))
		}
	}
	for _, source := range report.Coverage {
		if source.State == snapshot.Skipped {
			row.Skipped = append(row.Skipped, source.Source)
			continue
		}
		if !source.Sufficient() {
			row.Gaps = append(row.Gaps, fmt.Sprintf("%s %s", source.Source, source.State))
		}
		if !source.To.IsZero() && source.To.Before(row.CoveredTo) {
			row.CoveredTo = source.To.UTC()
		}
	}
	if now.Sub(row.CoveredTo) > snapshot.MaxAge {
		row.Gaps = slices.Insert(row.Gaps, 0, "stale")
	}
	// A file that had its findings or coverage filtered out on the way must not turn ready.
	if report.Verdict != verdictOf(row.Blockers > 0, report.Covered()) || len(report.Coverage) == 0 {
		row.Gaps = append(row.Gaps, "parts cut out")
	}
	row.Verdict = verdictOf(row.Blockers > 0, len(row.Gaps) == 0)
	return row
}

func verdictOf(blocked, covered bool) readiness.Verdict {
	switch {
	case blocked:
		return readiness.Blocked
	case !covered:
		return readiness.Incomplete
	}
	return readiness.Ready
}

func worseFirst(a, b Cluster) int {
	order := []readiness.Verdict{readiness.Blocked, readiness.Incomplete, readiness.Ready}
	return cmp.Or(
		cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict)),
		cmp.Compare(b.Blockers, a.Blockers), cmp.Compare(b.Warnings, a.Warnings), cmp.Compare(a.Cluster, b.Cluster),
	)
}

// Count counts the clusters with one verdict.
func (f Fleet) Count(verdict readiness.Verdict) int {
	count := 0
	for i := range f.Clusters {
		if f.Clusters[i].Verdict == verdict {
			count++
		}
	}
	return count
}

// Covered reports whether every report is there, readable, fresh and itself covered.
func (f Fleet) Covered() bool {
	return len(f.Unreadable) == 0 && !slices.ContainsFunc(f.Clusters, func(c Cluster) bool { return len(c.Gaps) > 0 })
}

// HasNew reports whether any cluster has a finding of at least this severity that its baseline lacked.
func (f Fleet) HasNew(severity readiness.Severity) bool {
	return slices.ContainsFunc(f.Clusters, func(c Cluster) bool { return c.File != "" && c.worstNew.AtLeast(severity) })
}
