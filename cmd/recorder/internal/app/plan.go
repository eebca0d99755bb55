package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/advice"
	"recorder/cmd/recorder/internal/trial"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/diff/schema/impact"
	"recorder/snapshot"
)

// Plan is the answer of plan.
type Plan struct {
	Document
	plan.Plan
}

// AsReport is the plan without its stages.
func (p Plan) AsReport() Report { return Report{p.Document, p.Report} }

// Plan gives the stages on the way to a target. With no target, it takes the next minor release.
func (h History) Plan(ctx context.Context, q Question, sources Sources) (Plan, error) {
	l, err := h.load(ctx, q, sources)
	if err != nil {
		return Plan{}, err
	}
	if err := l.settleTarget(q); err != nil {
		return Plan{}, err
	}
	made, err := l.plan(ctx, q)
	addSuspects(ctx, sources, l.Now, made.Findings)
	return made, err
}

// addVia reads the releases that are offered as stops.
func (l *loaded) addVia(ctx context.Context, q Question) error {
	if len(q.Via) > 0 && len(q.CRDs) == 0 && len(q.Operators) != 1 {
		return errors.New("--via offers the releases on the way to an operator's, so name that one with --crds")
	}
	for _, path := range q.Via {
		stop, err := l.readStop(ctx, q, []string{path}, nil)
		if err != nil {
			return fmt.Errorf("--via %s: %w", path, err)
		}
		stop.HelmRelease = l.Target.HelmRelease
		l.via = append(l.via, stop)
	}
	return nil
}

// plan needs the target settled. It makes its own trials, one for each stage.
func (l *loaded) plan(ctx context.Context, q Question) (Plan, error) {
	stops, err := l.stops(ctx, q)
	if err != nil {
		return Plan{}, err
	}
	made, err := plan.Make(l.Input, stops, func(stage int, input readiness.Input) (readiness.Input, error) {
		return l.tryStage(ctx, stops, stage, input)
	})
	if err != nil {
		return Plan{}, err
	}
	advice.Plan(&made)
	advice.OfferPrometheus(made.Coverage, l.Evidence.Scan.Prometheus)
	return Plan{NewDocument(), made}, nil
}

// stops are those of the plan's stages.
func (l *loaded) stops(ctx context.Context, q Question) ([]plan.Stop, error) {
	goal := named(plan.Stop{Target: l.Target, Definitions: l.material.Target}, q.CRDs)
	return l.order(ctx, plan.NewRoute(l.Input, goal, l.via))
}

// named calls a stop by the files that it came from. What came through a pipe cannot be read again.
func named(stop plan.Stop, paths []string) plan.Stop {
	isPipe := func(path string) bool {
		return path == "-" || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")
	}
	if !slices.ContainsFunc(paths, isPipe) {
		stop.Name, stop.Paths = snapshot.Abridge(paths, 2), paths
	}
	return stop
}

// order upgrades operators first, since a new one runs on an old cluster more often than the reverse.
// The exception is a CRD that only a later Kubernetes release accepts.
func (l *loaded) order(ctx context.Context, route plan.Route) ([]plan.Stop, error) {
	operatorsFirst := slices.Concat(route.Operators, route.Kubernetes)
	if len(route.Kubernetes) == 0 || len(l.material.Target) == 0 {
		return operatorsFirst, nil
	}
	var refused [2]int
	for i, target := range []readiness.Target{route.Operators[len(route.Operators)-1].Target, l.Target} {
		input := l.Input
		input.Target = target
		tried, err := trial.Run(ctx, input, trial.Material{Target: l.material.Target})
		if err != nil {
			return nil, err
		}
		refused[i] = len(tried.Trial.CRDs)
	}
	if refused[0] > refused[1] {
		return slices.Concat(route.Kubernetes, route.Operators), nil
	}
	return operatorsFirst, nil
}

// tryStage runs the trial of one stage. Files are written for the goal, so no stop on the way judges their contents.
func (l *loaded) tryStage(ctx context.Context, stops []plan.Stop, stage int, input readiness.Input) (readiness.Input, error) {
	material := l.material
	material.Target = stops[stage].Definitions
	bringsCRDs := func(stop plan.Stop) bool { return len(stop.CRDs)+len(stop.Operators) > 0 || stop.Like != nil }
	if last := stage == len(stops)-1; !last && (!bringsCRDs(stops[stage]) || slices.ContainsFunc(stops[stage+1:], bringsCRDs)) {
		material.Manifests, material.Defined = nil, nil
	}
	if !slices.ContainsFunc(stops[:stage], bringsCRDs) || !bringsCRDs(stops[stage]) {
		return trial.Run(ctx, input, material)
	}

	// The cluster has neither the CRDs that this stage starts from, nor objects in their form.
	offline := material
	offline.Live = nil
	input, err := trial.Run(ctx, input, offline)
	if err != nil {
		return input, err
	}
	input.Trial.Rewrites = trial.Rewrites(ctx, input, material)
	return input, l.addContents(ctx, &input.Trial, input.Target, material)
}

// addContents takes today's objects straight to a later stage's schemas.
func (l *loaded) addContents(ctx context.Context, to *impact.Trial, target readiness.Target, material trial.Material) error {
	today := l.Input
	today.Target, today.Target.Release = target, to.Release
	material.Manifests, material.Defined = nil, nil
	tried, err := trial.Run(ctx, today, material)
	// A CRD that this stage leaves alone was judged by the stage that brought it.
	origin := snapshot.NewSurface()
	for id, next := range target.Future(l.Now).Resources {
		if current := l.Now.Resources[id]; current != nil && current != next {
			origin.Resources[id] = current
		}
	}
	to.Contents, to.Origin = tried.Trial.Contents, &origin
	return err
}
