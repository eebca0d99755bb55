package app

import (
	"context"
	"slices"
	"sync"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
)

// glance is an early look at the cluster, or else at the newest of its history, for what must be
// decided before either is loaded: how to render a chart, and how much to scan. Each part is read at most once.
type glance struct {
	// surface has what is served, and may lack the CRDs behind it.
	surface func() (snapshot.Surface, error)
	// helm has at least Helm's record, unless that source is skipped or was never read.
	helm func() (snapshot.Records, error)
}

func (h History) glanceAt(ctx context.Context, live *cluster.Client, q Question) *glance {
	if live == nil {
		return h.glanceAtHistory(ctx)
	}
	others := slices.DeleteFunc(usage.Names(), func(name snapshot.Source) bool { return name == snapshot.SourceHelm })
	skip := slices.Concat(others, q.Skip)
	return &glance{
		surface: sync.OnceValues(func() (snapshot.Surface, error) { return live.Discover(ctx) }),
		helm: sync.OnceValues(func() (snapshot.Records, error) {
			// A chart's release may lie in any namespace, whichever the question is about.
			records, err := usage.Scan(ctx, live, snapshot.Surface{}, usage.Options{Skip: skip})
			if err != nil || len(q.Policy.Namespaces) == 0 || showsEveryRelease(records) {
				return records, err
			}
			return usage.Scan(ctx, live, snapshot.Surface{}, usage.Options{Skip: skip, Namespaces: q.Policy.Namespaces})
		}),
	}
}

func showsEveryRelease(records snapshot.Records) bool {
	record, _ := records.Of(snapshot.SourceHelm)
	return record.Coverage.State == snapshot.Complete && len(record.Scope) == 0
}

func (h History) glanceAtHistory(ctx context.Context) *glance {
	return &glance{
		surface: sync.OnceValues(func() (snapshot.Surface, error) {
			surface := snapshot.NewSurface()
			err := h.readIfAny(ctx, func(p *past) (err error) {
				surface, err = p.newest()
				return err
			})
			return surface, err
		}),
		helm: sync.OnceValues(func() (records snapshot.Records, err error) {
			err = h.readIfAny(ctx, func(p *past) (err error) {
				records, err = p.Records()
				return err
			})
			return records, err
		}),
	}
}
