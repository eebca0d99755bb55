package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"recorder/cmd/recorder/internal/advice"
	"recorder/diff/readiness"
)

// Report is the answer of report and of check.
type Report struct {
	Document
	readiness.Report
}

var errCheckNeedsTarget = errors.New(
	"check has no cluster to go by, so it needs a target: --crds PATH, --target 1.33, --operator NAME=VERSION or --like OTHER")

// Check judges manifests alone, with no cluster and no history.
func (h History) Check(ctx context.Context, q Question) (Report, error) {
	if !q.HasTarget() || q.Release == "current" {
		return Report{}, errCheckNeedsTarget
	}
	l, err := h.loadQuestion(ctx, q)
	if err != nil {
		return Report{}, err
	}
	l.material.Manifests.Once = true
	l.Cluster, l.Evidence.Window.To = h.Name, h.Now().UTC()
	for _, record := range l.Evidence.Scan.Records {
		l.Coverage = append(l.Coverage, record.Coverage)
	}
	if err := l.addTrial(ctx); err != nil {
		return Report{}, err
	}
	return judge(l.Input)
}

// Report judges a cluster. With no target, it takes the next minor release.
func (h History) Report(ctx context.Context, q Question, sources Sources) (Report, error) {
	q.chartMayLackCRDs = true
	l, err := h.load(ctx, q, sources)
	if err != nil {
		return Report{}, err
	}
	if err := l.settleTarget(q); err != nil {
		return Report{}, err
	}
	if err := l.addTrial(ctx); err != nil {
		return Report{}, err
	}
	report, err := judge(l.Input)
	// A chart with no CRDs was most likely rendered with the wrong values, so only the harm that it would do is a verdict.
	if err == nil && len(q.CRDs) > 0 && len(l.Target.CRDs) == 0 && !slices.ContainsFunc(report.Findings, deletesObjects) {
		return Report{}, fmt.Errorf("--crds: %w", errNoCRDs)
	}
	addSuspects(ctx, sources, l.Now, report.Findings)
	return report, err
}

func deletesObjects(f readiness.Finding) bool {
	return f.Rule == readiness.CRDDeleted && f.Severity == readiness.Blocker
}

// judge gives the verdict, with its advice in this program's words.
func judge(input readiness.Input) (Report, error) {
	report, err := readiness.Assess(input)
	return advised(report, input), err
}

func advised(report readiness.Report, input readiness.Input) Report {
	advice.Findings(report.Findings)
	report.Coverage = advice.Coverage(report.Coverage)
	advice.OfferPrometheus(report.Coverage, input.Evidence.Scan.Prometheus)
	return Report{Document: NewDocument(), Report: report}
}

var errNoTarget = errors.New(
	"the history knows no Kubernetes release to go on from; give --crds PATH or --target 1.33, or run `recorder snapshot`")

// settleTarget fills in the next release where no target is given, and refuses one that has passed.
func (l *loaded) settleTarget(q Question) error {
	current, asked := l.Now.Release.Minor, l.Target.Release
	switch {
	case !q.HasTarget() && current == 0:
		return errNoTarget
	case !q.HasTarget():
		l.Target.Release = current + 1
	case asked != 0 && asked < current:
		return fmt.Errorf("the cluster is already on %s, past --target %s; try --target %s or --target current", current, asked, current+1)
	}
	return nil
}
