package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/store"
)

const (
	// A burst of watch events is over after a lull, and is not waited for beyond longestBurst.
	lull         = 30 * time.Millisecond
	longestBurst = 400 * time.Millisecond
	// echo is when the surface is looked at again after a watch event, since discovery may lag behind it.
	echo = 2 * time.Second
	// stall is how much later than planned a look may succeed before the time between is a gap.
	stall = time.Minute
)

// observer keeps the surface's history.
type observer struct {
	*daemon
	task *task
	// newest is the last moment, and lastSeen when it was last confirmed.
	newest   snapshot.Moment
	lastSeen time.Time
	// gap is time unseen that the history does not know of yet, or that still goes on.
	gap snapshot.Period
}

func (d *daemon) newObserver(start app.Progress) *observer {
	return &observer{
		daemon: d, task: d.task(taskObserve, min(d.PollInterval, 8*time.Second)),
		newest: start.Newest(), lastSeen: start.LastSeen,
		gap: snapshot.Period{From: start.LastSeen, To: start.LastSeen}, // nothing watched before the start
	}
}

func (o *observer) run(ctx context.Context) {
	for pause := echo; ctx.Err() == nil; {
		o.started.Store(o.newest.Number > 0)
		pause = min(pause, o.PollInterval)
		if o.task.failure != nil {
			pause = o.task.pause
		}
		if o.observeNow.await(ctx, pause) {
			for end := time.Now().Add(longestBurst); time.Now().Before(end) && o.observeNow.await(ctx, lull); {
				continue
			}
			pause = echo
		} else {
			pause *= 4
		}
		o.observe(ctx)
	}
}

func (o *observer) observe(ctx context.Context) {
	recorded, err := o.History.Observe(ctx, o.Cluster, "")
	if ctx.Err() != nil {
		return
	}
	now := o.History.Now().UTC() // by the wall clock, which also runs while the machine sleeps
	o.metrics.reachable.Set(float64(oneIf(err == nil || errors.Is(err, store.ErrUnwritable) || errors.Is(err, cluster.ErrMixedServers))))
	if !o.lastSeen.IsZero() && (err != nil || !o.gap.IsZero() || now.Sub(o.lastSeen) > o.PollInterval+stall) {
		o.gap = o.gap.Join(snapshot.Period{From: o.lastSeen, To: now})
	}
	if err == nil {
		o.lastSeen = now
		o.announce(recorded)
	} else {
		o.surface.Store(nil)
	}
	if !o.gap.IsZero() && !errors.Is(err, store.ErrOtherCluster) {
		unwritten := o.History.Update(ctx, func(w *store.Writer) error { return w.AddGap(o.gap) })
		if unwritten != nil {
			err = unwritten
		} else if err == nil {
			o.gap = snapshot.Period{}
		}
	}
	o.lookFailure.Store(&err)
	o.task.next(ctx, err, 0)
}

// announce tells the log, the metrics and the other tasks of an observation.
func (o *observer) announce(recorded app.Recorded) {
	moment := recorded.Observation
	result := "unchanged"
	if recorded.Appended {
		result = "changed"
		o.Log.Info().Int("observation", moment.Number).Stringer("release", moment.Release).
			Int("changes", len(recorded.Changes)).Strs("unknown", moment.Unread).Msg("recorded the surface")
	}
	o.metrics.observations.WithLabelValues(result).Inc()
	o.metrics.readiness.saw(snapshot.SourceDiscovery, o.lastSeen)
	if moment.Number != o.newest.Number && o.newest.Number > 0 {
		o.changed.Store(new(time.Now()))
	}
	o.surface.Store(&recorded.Surface)
	// The role may not cover a new resource, and only a scan finds that out.
	added := slices.ContainsFunc(recorded.Changes, func(c diff.Change) bool { return c.Type == diff.ResourceAdded })
	if added || moment.Release != o.newest.Release || !o.scanIsCurrent() {
		o.scanNow.raise()
	}
	if moment.Number != o.newest.Number { // also if another process appended it
		o.reportNow.raise()
	}
	o.newest = moment
}

// watch asks for an observation whenever an object of the API changes, and when the watch breaks.
func (d *daemon) watch(ctx context.Context, api snapshot.API) {
	task := d.task(taskWatch, 4*time.Second)
	for pause := time.Duration(0); sleep(ctx, pause); {
		opened, began := false, time.Now()
		err := d.Cluster.Watch(ctx, api, func() {
			if !opened {
				opened = true
				task.next(ctx, nil, 0)
			}
			d.observeNow.raise()
		})
		if opened {
			// Servers end every watch sooner or later, and some proxies end each at once.
			d.observeNow.raise()
			if time.Since(began) > 5*time.Second {
				pause = 0
			}
			pause = min(max(2*pause, 250*time.Millisecond), d.PollInterval)
			continue
		}
		pause = task.next(ctx, fmt.Errorf("cannot watch %s, so only polls find changes: %s", api.Resource, cluster.Reason(err)), 0)
		if cluster.IsForbidden(err) {
			pause = d.PollInterval
		}
	}
}
