package app

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"recorder/cmd/recorder/internal/trial"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/usage/manifests"
)

// Question is what report and check are asked.
type Question struct {
	// Release is a Kubernetes release, "current", or empty.
	Release string
	// Operators are releases in the catalog, each as NAME=VERSION.
	Operators []string
	// CRDs are the paths of the CRDs about to be installed.
	CRDs []string
	// Via are the paths of releases on the way to those CRDs, oldest first. Only a plan reads them.
	Via []string
	// HelmRelease is NAMESPACE/NAME of the release that a chart among the CRDs upgrades, or empty.
	HelmRelease string
	// Like is another history, or a file saved from `versions -o json`.
	Like      string
	Manifests []string
	// Values are files of Helm values, each as FILE or CHART=FILE.
	Values []string
	Stdin  io.Reader
	// Baseline is the path of an earlier report, from which Policy.Baseline is filled.
	Baseline string
	Policy   readiness.Policy
	Skip     []snapshot.Source

	// glance is nil if there is no cluster.
	glance *glance
	// chartMayLackCRDs leaves it to the caller to refuse a chart that holds none.
	chartMayLackCRDs bool
}

// HasTarget reports whether any part of a target is given.
func (q Question) HasTarget() bool {
	return q.Release != "" || len(q.Operators) > 0 || len(q.CRDs) > 0 || q.Like != ""
}

// loadQuestion reads the files that a question names.
func (h History) loadQuestion(ctx context.Context, q Question) (*loaded, error) {
	l := &loaded{schemas: snapshot.Schemas{}}
	l.Policy, l.Schemas = q.Policy, l.schemas
	l.material.Manifests = new(trial.Manifests)
	l.material.SkipContents = slices.Contains(q.Skip, snapshot.SourceContents) || slices.Contains(q.Skip, snapshot.SourceObjects)
	renderer, err := l.newRenderer(q)
	if err != nil {
		return nil, err
	}
	l.renderer = renderer
	if err := l.addTarget(ctx, h, q); err != nil {
		return nil, err
	}
	if err := l.addVia(ctx, q); err != nil {
		return nil, err
	}
	if err := l.addBaseline(h, q.Baseline); err != nil {
		return nil, err
	}
	if len(q.Manifests) > 0 {
		if err := l.addManifests(ctx, q, h.Now().UTC()); err != nil {
			return nil, err
		}
	}
	return l, l.checkValuesUsed()
}

func (l *loaded) addManifests(ctx context.Context, q Question, now time.Time) error {
	options := manifests.Options{Stdin: q.Stdin, Exclude: q.Policy.Exclude, Visit: l.material.Manifests.Visit, Renderer: l.renderer}
	found, err := manifests.Read(ctx, q.Manifests, options)
	if err != nil {
		return err
	}
	l.Evidence.Manifests, l.Unused = found.Manifests, found.Unused
	l.Defined, l.material.Defined = found.CRDs, found.Definitions
	maps.Copy(l.schemas, found.Schemas)
	coverage := manifestCoverage(found)
	coverage.From, coverage.To = now, now
	l.addRecords(snapshot.Record{Coverage: coverage})
	return nil
}

func manifestCoverage(found manifests.Result) snapshot.Coverage {
	coverage := snapshot.Coverage{Source: snapshot.SourceManifests, State: snapshot.Complete,
		Detail: snapshot.Count(len(found.Manifests), "manifest") + " in " + snapshot.Count(found.Files, "file")}
	if found.PassedOver > 0 {
		coverage.Detail += fmt.Sprintf(", and %s passed over", snapshot.Count(found.PassedOver, "other file"))
	}
	for _, problem := range found.Problems {
		coverage.Unread = append(coverage.Unread, problem.Error())
	}
	if len(coverage.Unread) > 0 {
		coverage.State, coverage.Remedy = snapshot.Partial, manifests.MendOrExclude
		coverage.Detail += "; could not read " + snapshot.Count(len(coverage.Unread), "document")
	}
	return coverage
}
