package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/files"
	"recorder/snapshot/usage/manifests"
)

// oldestTarget is where the lifecycle table starts.
const oldestTarget snapshot.Minor = 16

// addTarget reads each part of the target that the question gives.
func (l *loaded) addTarget(ctx context.Context, h History, q Question) error {
	if err := l.addRelease(q.Release); err != nil {
		return err
	}
	if err := l.addOperators(q.Operators); err != nil {
		return err
	}
	if q.Like != "" {
		other, err := h.other(ctx, q.Like)
		if err != nil {
			return err
		}
		l.Target.Like, l.Target.LikeName, l.Target.LikeUnread = &other.surface, other.name, other.unread
		maps.Copy(l.schemas, other.schemas)
	}
	if err := l.addHelmRelease(q); err != nil {
		return err
	}
	if len(q.CRDs) == 0 {
		return nil
	}
	return l.addCRDs(ctx, q)
}

func (l *loaded) addRelease(text string) error {
	if text == "" || text == "current" {
		l.Target.Current = text == "current"
		return nil
	}
	release, err := snapshot.ParseMinor(text)
	if err != nil {
		return fmt.Errorf("--target: %w, or current", err)
	}
	if !isOneRelease(text) {
		return fmt.Errorf("--target %q is not one release; give the last one that you will upgrade to, such as 1.33", text)
	}
	if release < oldestTarget {
		return fmt.Errorf("--target %s is too old; the lifecycle data starts at %s", release, oldestTarget)
	}
	l.Target.Release = release
	return nil
}

func (l *loaded) addHelmRelease(q Question) error {
	namespace, name, _ := strings.Cut(q.HelmRelease, "/")
	switch {
	case q.HelmRelease == "":
	case namespace == "" || name == "":
		return fmt.Errorf("--release %q lacks a part; write it as NAMESPACE/NAME, as `helm list -A` shows them", q.HelmRelease)
	case len(q.CRDs) == 0:
		return errors.New("--release names the Helm release that a chart upgrades, so give the chart with --crds")
	}
	l.Target.HelmRelease = snapshot.ObjectName{Namespace: namespace, Name: name}
	return nil
}

func (l *loaded) addOperators(texts []string) error {
	for _, text := range texts {
		target, err := catalog.ParseTarget(text)
		if err != nil {
			return fmt.Errorf("--operator: %w", err)
		}
		if slices.ContainsFunc(l.Target.Operators, func(other catalog.Target) bool { return other.Operator == target.Operator }) {
			return fmt.Errorf("--operator names %s twice; give one release of it", target.Operator.Name)
		}
		l.Target.Operators = append(l.Target.Operators, target)
	}
	return nil
}

func (l *loaded) addCRDs(ctx context.Context, q Question) error {
	stop, err := l.readStop(ctx, q, q.CRDs, l.material.Manifests.Visit)
	if err != nil {
		return fmt.Errorf("--crds: %w", err)
	}
	l.Target.CRDs, l.Target.Chart, l.Target.Rendered = stop.CRDs, stop.Chart, stop.Rendered
	l.material.Target = stop.Definitions
	return nil
}

var errNoCRDs = errors.New("it holds no CustomResourceDefinition; " +
	"give a chart the --values that install them, or give `helm template` --include-crds")

// readStop reads one release of an operator.
func (l *loaded) readStop(
	ctx context.Context, q Question, paths []string, visit func(*files.Document, *snapshot.Manifest) error,
) (plan.Stop, error) {
	l.renderer.Releases = func() (map[string]snapshot.ObjectName, error) { return l.upgradedReleases(q) }
	defer func() { l.renderer.Releases = nil }()
	earlier := len(l.renderer.Charts)
	// Nothing is excluded, and no problem passed over: with a CRD missing, the verdict would be on another target.
	chart, err := manifests.Read(ctx, paths, manifests.Options{Stdin: q.Stdin, Visit: visit, Renderer: l.renderer})
	switch {
	case err != nil:
		return plan.Stop{}, err
	case len(chart.Problems) > 0:
		return plan.Stop{}, chart.Problems[0]
	case len(chart.CRDs) == 0 && (!q.chartMayLackCRDs || len(chart.Manifests) == 0):
		return plan.Stop{}, errNoCRDs
	}
	maps.Copy(l.schemas, chart.Schemas)
	target := readiness.Target{CRDs: chart.CRDs, Chart: chart.Manifests, Rendered: slices.Clone(l.renderer.Charts[earlier:])}
	return named(plan.Stop{Target: target, Definitions: chart.Definitions}, paths), nil
}
