package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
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
	if q.today != nil {
		today, err := q.today()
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

// today looks at the cluster, or else at the newest of its history, when it is first called.
func (h History) today(ctx context.Context, live *cluster.Client) func() (snapshot.Surface, error) {
	return sync.OnceValues(func() (snapshot.Surface, error) {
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
