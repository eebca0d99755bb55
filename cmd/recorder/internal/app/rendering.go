package app

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
	"recorder/snapshot/rendering"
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

// upgradedReleases names the release that was asked for, or else that of each chart which has only one.
// The names of an operator's objects, its service account among them, mostly come from its release.
func (l *loaded) upgradedReleases(q Question) (map[string]snapshot.ObjectName, error) {
	if l.Target.HelmRelease.Name != "" || q.glance == nil {
		return map[string]snapshot.ObjectName{"": l.Target.HelmRelease}, nil
	}
	records, err := q.glance.helm()
	byChart := map[string]snapshot.ObjectName{"": {}}
	for _, release := range snapshot.NewScan(records).Releases {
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
