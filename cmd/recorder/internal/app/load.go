package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"recorder/cmd/recorder/internal/trial"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/rendering"
	"recorder/snapshot/usage"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/counters/prometheus"
)

// Sources are what a report reads besides the history. Nothing of them is recorded.
type Sources struct {
	// Since is the REF at which the window opens. Empty means the history's Window.
	Since string
	// Live, if set, is looked at now, and makes the history optional.
	Live *cluster.Client
	// ScanProgress is told how a live scan goes.
	ScanProgress func(done, total int)
	AuditLogs    []audit.Input
	Audit        audit.Options
	// Prometheus, if set, is asked for the request counters of the window.
	Prometheus *prometheus.Client
	// Suspects, if set, is asked who may have made calls that name no caller. Live stands in for it.
	Suspects *cluster.Client

	// wholeTimeline also loads the surface of every moment.
	wholeTimeline bool
}

// loaded is all that a verdict rests on, in memory. Judging it reads nothing more.
type loaded struct {
	readiness.Input
	cluster  snapshot.Cluster
	baseline baseline
	// schemas is Input.Schemas, which each step of loading adds to.
	schemas snapshot.Schemas
	// material is what the target is tried on.
	material trial.Material
	// via are the stops that a plan may take.
	via []plan.Stop
	// whole is empty unless the whole timeline was asked for.
	whole    walk
	renderer *rendering.Renderer
}

// load reads the question's files, then the history, the cluster and the logs.
func (h History) load(ctx context.Context, q Question, sources Sources) (*loaded, error) {
	q.glance = h.glanceAt(ctx, sources.Live, q)
	l, err := h.loadQuestion(ctx, q)
	if err != nil {
		return nil, err
	}
	if err := l.addHistory(ctx, h, sources); err != nil {
		return nil, err
	}
	options := usage.Options{Skip: q.Skip, Namespaces: q.Policy.Namespaces, Progress: sources.ScanProgress}
	if sources.Live != nil {
		focused, err := l.focus(ctx, q, sources, options)
		if err != nil {
			return nil, err
		}
		if err := l.addLive(ctx, sources.Live, focused); err != nil {
			return nil, err
		}
		l.Evidence.Window.To = h.Now().UTC()
	}
	if err := l.addAudit(ctx, sources); err != nil {
		return nil, err
	}
	reading := l.addCounts(ctx, q, sources.Prometheus)
	l.material.Live = sources.Live
	if err := l.nameCluster(h); err != nil {
		return nil, err
	}
	l.Evidence.AboutToday = l.Target.ChangesNothing()
	l.Evidence.Scan = usage.WithoutForgotten(&l.Evidence, options)
	l.Coverage = append(usage.Cover(&l.Evidence, options), reading...)
	return l, nil
}

// addRecords puts newer records in the place of those of the same sources.
func (l *loaded) addRecords(records ...snapshot.Record) {
	l.Evidence.Scan = snapshot.NewScan(l.Evidence.Scan.Records.With(records))
}

func (l *loaded) addHistory(ctx context.Context, h History, sources Sources) error {
	read := h.read
	if sources.Live != nil || len(sources.AuditLogs) > 0 {
		read = h.readIfAny
	}
	err := read(ctx, func(p *past) error { return l.copyOut(p, sources) })
	if err != nil || l.Evidence.Tally != nil {
		return err
	}
	l.Evidence.Tally = &snapshot.Tally{}
	l.Evidence.Window, err = h.windowWithoutHistory(sources.Since)
	return err
}

func (h History) windowWithoutHistory(since string) (snapshot.Period, error) {
	empty := past{now: h.Now().UTC(), window: h.Window}
	start, err := empty.start(since)
	return snapshot.Period{From: start, To: empty.now}, err
}

// copyOut takes the evidence, and the schemas that the target will be compared with.
func (l *loaded) copyOut(p *past, sources Sources) error {
	start, err := p.start(sources.Since)
	if err != nil {
		return err
	}
	l.Now, err = p.newest()
	if err != nil {
		return err
	}
	// A live look, or a stop on the way, may show any CRD to be other than the history has it.
	crdsMayDiffer := sources.Live != nil || len(l.via) > 0
	evidence, err := p.evidence(start, p.forVerdict(sources, l.Target.Staying(l.Now, crdsMayDiffer)))
	if err != nil {
		return err
	}
	asked := l.Evidence
	l.cluster, l.Evidence = p.Cluster(), evidence
	l.Evidence.Manifests = asked.Manifests
	l.addRecords(asked.Scan.Records...)

	l.Evidence.Counts, err = p.Counts(start)
	if err != nil {
		return err
	}
	for id, next := range l.Target.Future(l.Now).Resources {
		if current := l.Now.Resources[id]; current != next || l.isTriedOn(id) {
			if err := p.copySchemas(current, l.schemas); err != nil {
				return err
			}
		}
	}
	if sources.wholeTimeline {
		l.whole.moments = p.moments
		l.whole.surfaces, err = p.Surfaces(p.moments)
	}
	return err
}

// isTriedOn reports whether the manifests or a stop hold a CRD, or the manifests may hold its objects.
func (l *loaded) isTriedOn(id snapshot.ResourceID) bool {
	isIt := func(crd *snapshot.Resource) bool { return crd.ResourceID == id }
	bringsIt := func(stop plan.Stop) bool { return slices.ContainsFunc(stop.CRDs, isIt) }
	return l.material.Manifests.HasGroup(id.Group) || slices.ContainsFunc(l.Defined, isIt) || slices.ContainsFunc(l.via, bringsIt)
}

// addTrial runs the API server's own code on CRDs, manifests and objects. The target must be settled.
func (l *loaded) addTrial(ctx context.Context) (err error) {
	l.Input, err = trial.Run(ctx, l.Input, l.material)
	return err
}

func (l *loaded) addLive(ctx context.Context, client *cluster.Client, options usage.Options) error {
	observation, err := l.observe(ctx, client, options.Groups)
	if err != nil {
		return err
	}
	if len(l.Evidence.Timeline.Moments) > 0 && !l.cluster.Same(observation.Cluster) {
		return fmt.Errorf("the history holds %s, not %s; give --db another file", l.cluster, observation.Cluster)
	}
	l.addObservation(observation)
	records, err := usage.Scan(ctx, client, observation.Surface, options)
	l.addRecords(records...)
	l.Evidence.Scanned = append(l.Evidence.Scanned, audit.ScanTimes(records)...)
	return err
}

// observe reads only the CRDs that changed since the history's last look, or with no history only those of the groups.
func (l *loaded) observe(ctx context.Context, live *cluster.Client, groups []string) (snapshot.Observation, error) {
	if groups != nil && len(l.Now.Resources) == 0 {
		return live.ObserveGroups(ctx, groups)
	}
	return live.Observe(ctx, l.Now)
}

func (l *loaded) addObservation(observation snapshot.Observation) {
	moment := snapshot.Moment{Time: observation.Time, Release: observation.Surface.Release, Unread: observation.Unread}
	l.cluster, l.Now = observation.Cluster, observation.Surface
	maps.Copy(l.schemas, observation.Schemas)
	l.Evidence.Surfaces = append(l.Evidence.Surfaces, observation.Surface)
	l.Evidence.SurfaceTimes = append(l.Evidence.SurfaceTimes, observation.Time)
	l.Evidence.Timeline.Moments = append(slices.Clip(l.Evidence.Timeline.Moments), moment)
	l.Evidence.Timeline.LastSeen = observation.Time
	l.whole.moments = append(slices.Clip(l.whole.moments), moment)
	l.whole.surfaces = append(l.whole.surfaces, observation.Surface)
}

func (l *loaded) addAudit(ctx context.Context, sources Sources) error {
	if len(sources.AuditLogs) == 0 {
		return nil
	}
	sources.Audit.Known = l.Evidence.Tally.Coverage.Cluster
	_, err := audit.ReadAll(ctx, sources.AuditLogs, sources.Audit, func(tally *snapshot.Tally) error {
		l.Evidence.Tally.Merge(tally)
		return nil
	})
	return err
}

// nothingLoaded stands for a history that does not exist yet.
func nothingLoaded(name string, now time.Time, q Question) *loaded {
	l := &loaded{}
	l.Cluster, l.Evidence.Window.To = name, now.UTC()
	l.Coverage = usage.Cover(&l.Evidence, usage.Options{Skip: q.Skip})
	return l
}
