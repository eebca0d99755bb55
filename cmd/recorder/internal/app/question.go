package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/files"
	"recorder/snapshot/usage/manifests"
)

// Question is what report and check are asked.
type Question struct {
	// Release is a Kubernetes release, "current", or empty.
	Release string
	// CRDs are the paths of the CRDs about to be installed.
	CRDs []string
	// Like is another history, or a file saved from `versions -o json`.
	Like      string
	Manifests []string
	Stdin     io.Reader
	// Baseline is the path of an earlier report, from which Policy.Baseline is filled.
	Baseline string
	Policy   readiness.Policy
	Skip     []snapshot.Source
}

// HasTarget reports whether any part of a target is given.
func (q Question) HasTarget() bool { return q.Release != "" || len(q.CRDs) > 0 || q.Like != "" }

// oldestTarget is where the lifecycle table starts.
const oldestTarget snapshot.Minor = 16

// prepare reads the files that a question names. Its Coverage is that of the manifests alone.
func (h History) prepare(ctx context.Context, q Question) (readiness.Input, snapshot.Schemas, error) {
	schemas := snapshot.Schemas{}
	input := readiness.Input{Policy: q.Policy, Schemas: schemas}
	var err error
	if input.Target, err = h.target(ctx, q, schemas); err != nil {
		return input, nil, err
	}
	if q.Baseline != "" {
		baseline, err := ReadReport(q.Baseline)
		if err != nil {
			return input, nil, err
		}
		input.Policy.Baseline = baseline.Findings
	}
	if len(q.Manifests) == 0 {
		return input, schemas, nil
	}
	coverage := snapshot.Coverage{Source: snapshot.SourceManifests, State: snapshot.Skipped, Detail: "skipped with --skip"}
	if !slices.Contains(q.Skip, snapshot.SourceManifests) {
		found, err := manifests.Read(ctx, q.Manifests, manifests.Options{Stdin: q.Stdin, Exclude: q.Policy.Exclude})
		if err != nil {
			return input, nil, err
		}
		input.Evidence.Manifests, input.Defined = found.Manifests, found.CRDs
		maps.Copy(schemas, found.Schemas)
		coverage = manifestCoverage(found)
		coverage.From, coverage.To = h.Now().UTC(), h.Now().UTC()
	}
	input.Coverage = []snapshot.Coverage{coverage}
	return input, schemas, nil
}

func (h History) target(ctx context.Context, q Question, schemas snapshot.Schemas) (target readiness.Target, err error) {
	if target.Current = q.Release == "current"; q.Release != "" && !target.Current {
		if target.Release, err = snapshot.ParseMinor(q.Release); err != nil {
			return target, fmt.Errorf("--target: %w, or current", err)
		}
		if target.Release < oldestTarget {
			return target, fmt.Errorf("--target %s is too old; the lifecycle data starts at %s", target.Release, oldestTarget)
		}
	}
	if q.Like != "" {
		other, err := h.other(ctx, q.Like)
		if err != nil {
			return target, err
		}
		target.Like, target.LikeName, target.LikeUnread = &other.surface, other.name, other.unread
		maps.Copy(schemas, other.schemas)
	}
	if len(q.CRDs) == 0 {
		return target, nil
	}
	chart, err := manifests.Read(ctx, q.CRDs, manifests.Options{Stdin: q.Stdin, Exclude: q.Policy.Exclude})
	switch {
	case err != nil:
		return target, fmt.Errorf("--crds: %w", err)
	case len(chart.Problems) > 0: // with a CRD missing, the verdict would be on another target
		return target, fmt.Errorf("--crds: %w", chart.Problems[0])
	case len(chart.CRDs) == 0:
		return target, errors.New("--crds holds no CustomResourceDefinition; render a chart with `helm template --include-crds`")
	}
	target.CRDs, target.Chart = chart.CRDs, chart.Manifests
	maps.Copy(schemas, chart.Schemas)
	return target, nil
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
		coverage.State = snapshot.Partial
		coverage.Detail += "; could not read " + snapshot.Count(len(coverage.Unread), "document")
	}
	return coverage
}

// ReadReport reads a file saved from `report -o json` or `check -o json`.
func ReadReport(path string) (Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return Report{}, err
	}
	defer file.Close()
	var report Report
	if err := decodeSaved(files.Text(file), &report); err != nil || report.SchemaVersion != 1 || report.Verdict == "" {
		return Report{}, fmt.Errorf("%s is not a report; save one to a file of its own with `recorder report -o json`", path)
	}
	return report, nil
}
