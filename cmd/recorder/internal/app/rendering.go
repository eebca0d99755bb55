package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/lifecycle"
	"recorder/snapshot/rendering"
	"recorder/snapshot/usage"
)

// newRenderer renders charts for the cluster as it will be, by as much of the target as is loaded when one is found.
func (l *loaded) newRenderer(q Question) (*rendering.Renderer, error) {
	renderer := &rendering.Renderer{Cluster: func() (snapshot.Surface, error) { return l.renderedFor(q) }}
	for _, argument := range q.Values {
		chart, file, scoped := strings.Cut(argument, "=")
		if _, err := os.Stat(argument); err == nil || !scoped {
			chart, file = "", argument
		}
		values, err := rendering.ReadValues(file, chart)
		if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
		renderer.Values = append(renderer.Values, values)
	}
	return renderer, nil
}

func (l *loaded) renderedFor(q Question) (snapshot.Surface, error) {
	now := snapshot.NewSurface()
	if q.glance != nil {
		today, err := q.glance.surface()
		if err != nil {
			return now, err
		}
		now = today
	}
	target := l.Target
	if !q.HasTarget() && now.Release.Minor != 0 {
		target.Release = now.Release.Minor + 1
	}
	if now.Release.Minor != 0 || target.Like != nil && target.Like.Release.Minor != 0 {
		return target.Future(now), nil
	}
	// With no cluster to ask, a chart must not count on an API that is off by default.
	release := cmp.Or(target.Release, lifecycle.Newest)
	target.Release = 0
	return lifecycle.Project(target.Future(now), release), nil
}

// glance is an early look at the cluster, or else at the newest of its history. Files are read
// before either is loaded, and only a chart needs them by then.
type glance struct {
	surface  func() (snapshot.Surface, error)
	releases func() ([]snapshot.HelmRelease, error)
}

func (h History) glanceAt(ctx context.Context, live *cluster.Client, q Question) *glance {
	var g glance
	g.surface = sync.OnceValues(func() (snapshot.Surface, error) {
		surface := snapshot.NewSurface()
		if live != nil {
			observation, err := live.Observe(ctx, surface)
			return observation.Surface, err
		}
		err := h.readIfAny(ctx, func(p *past) (err error) {
			surface, err = p.newest()
			return err
		})
		return surface, err
	})
	g.releases = func() ([]snapshot.HelmRelease, error) {
		var records []snapshot.Record
		if live == nil {
			err := h.readIfAny(ctx, func(p *past) (err error) {
				records, err = p.Records()
				return err
			})
			return snapshot.NewScan(records).Releases, err
		}
		surface, err := g.surface()
		if err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(usage.Names(), func(name snapshot.Source) bool { return name == snapshot.SourceHelm })
		records, err = usage.Scan(ctx, live, surface, usage.Options{Skip: append(others, q.Skip...), Namespaces: q.Policy.Namespaces})
		return snapshot.NewScan(records).Releases, err
	}
	return &g
}

// upgradedReleases names the release that was asked for, or else that of each chart which has only one.
// The names of an operator's objects, its service account among them, mostly come from its release.
func (l *loaded) upgradedReleases(q Question) (map[string]snapshot.ObjectName, error) {
	if l.Target.HelmRelease.Name != "" || q.glance == nil {
		return map[string]snapshot.ObjectName{"": l.Target.HelmRelease}, nil
	}
	releases, err := q.glance.releases()
	byChart := map[string]snapshot.ObjectName{"": {}}
	for _, release := range releases {
		if _, seen := byChart[release.Chart]; seen {
			byChart[release.Chart] = snapshot.ObjectName{}
		} else {
			byChart[release.Chart] = release.ObjectName
		}
	}
	return byChart, err
}

// checkValuesUsed refuses values that went nowhere, since the verdict would be on something else than was meant.
func (l *loaded) checkValuesUsed() error {
	for _, values := range l.renderer.Values {
		if !values.Used() {
			return fmt.Errorf("--values %s went into no chart; give the chart's folder as a path too, or with --crds", values.File)
		}
	}
	return nil
}
