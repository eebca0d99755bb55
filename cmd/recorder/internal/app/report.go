package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
	"recorder/snapshot/usage/audit"
)

// Report is the answer of report and of check.
type Report struct {
	Document
	readiness.Report
}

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
}

// Check judges manifests alone, with no cluster and no history.
func (h History) Check(ctx context.Context, q Question) (Report, error) {
	if !q.HasTarget() || q.Release == "current" {
		return Report{}, errors.New("check has no cluster to go by, so it needs a target: --crds PATH, --target 1.33 or --like OTHER")
	}
	input, _, err := h.prepare(ctx, q)
	if err != nil {
		return Report{}, err
	}
	input.Cluster, input.Evidence.Window.To = h.Name, h.Now().UTC()
	return assess(input)
}

// Report judges a cluster. With no target, it takes the next minor release.
func (h History) Report(ctx context.Context, q Question, sources Sources) (Report, error) {
	input, _, err := h.gather(ctx, q, sources, nil)
	if err != nil {
		return Report{}, err
	}
	if input.Target, err = settleTarget(input.Target, q.HasTarget(), input.Now.Release.Minor); err != nil {
		return Report{}, err
	}
	return assess(input)
}

// gather collects all that a verdict rests on. If also is set, it may copy more out of the same view of the history.
func (h History) gather(ctx context.Context, q Question, sources Sources, also func(*past) error) (readiness.Input, snapshot.Timeline, error) {
	input, schemas, err := h.prepare(ctx, q)
	if err != nil {
		return input, snapshot.Timeline{}, err
	}
	state, err := h.recall(ctx, input.Target, schemas, sources, also)
	if err != nil {
		return input, state.timeline, err
	}
	if sources.Live != nil {
		options := usage.Options{Skip: q.Skip, Namespaces: q.Policy.Namespaces, Progress: sources.ScanProgress}
		if err := state.look(ctx, sources.Live, options, schemas); err != nil {
			return input, state.timeline, err
		}
		state.evidence.Window.To = h.Now().UTC()
	}
	if err := state.addAudit(ctx, sources); err != nil {
		return input, state.timeline, err
	}
	state.evidence.Manifests = input.Evidence.Manifests
	input.Cluster, input.Now, input.Evidence = h.nameOf(state.cluster), state.surface, state.evidence.Without(q.Skip)
	input.Coverage = append(readiness.Cover(state.timeline, &state.evidence, q.Skip, q.Policy.Namespaces), input.Coverage...)
	return input, state.timeline, nil
}

func assess(input readiness.Input) (Report, error) {
	report, err := readiness.Assess(input)
	return Report{Document: NewDocument(), Report: report}, err
}

var errNoTarget = errors.New("the history knows no Kubernetes release to go on from; give --crds PATH or --target 1.33, or run `recorder snapshot`")

func settleTarget(target readiness.Target, given bool, current snapshot.Minor) (readiness.Target, error) {
	switch {
	case !given && current == 0:
		return target, errNoTarget
	case !given:
		target.Release = current + 1
	case target.Release != 0 && target.Release < current:
		return target, fmt.Errorf("the cluster is already on %s, past --target %s; try --target %s or --target current", current, target.Release, current+1)
	}
	return target, nil
}

// state is what is known of a cluster now.
type state struct {
	cluster  snapshot.Cluster
	timeline snapshot.Timeline
	surface  snapshot.Surface
	evidence snapshot.Evidence
}

// recall copies the state out of the history, and the schemas that the target will be compared with.
func (h History) recall(ctx context.Context, target readiness.Target, schemas snapshot.Schemas, sources Sources, also func(*past) error) (s state, err error) {
	read := h.read
	if sources.Live != nil || len(sources.AuditLogs) > 0 {
		read = h.readIfAny
	}
	err = read(ctx, func(p *past) error {
		start, err := p.start(sources.Since)
		if err != nil {
			return err
		}
		s.cluster, s.timeline = p.Cluster(), p.timeline
		if s.evidence, err = p.evidence(start, p.byDay()); err != nil {
			return err
		}
		if s.surface, err = p.newest(); err != nil {
			return err
		}
		if also != nil {
			err = also(p)
		}
		for id, next := range target.Future(s.surface).Resources {
			if current := s.surface.Resources[id]; current != next {
				err = errors.Join(err, p.copySchemas(current, schemas))
			}
		}
		return err
	})
	if err != nil || s.evidence.Tally != nil {
		return s, err
	}
	empty := past{now: h.Now().UTC(), window: h.Window}
	start, err := empty.start(sources.Since)
	s.evidence = snapshot.Evidence{Window: snapshot.Period{From: start, To: empty.now}, Tally: &snapshot.Tally{}}
	return s, err
}

func (s *state) look(ctx context.Context, client *cluster.Client, options usage.Options, schemas snapshot.Schemas) error {
	observation, err := client.Observe(ctx, s.surface)
	if err != nil {
		return err
	}
	if len(s.timeline.Moments) > 0 && !s.cluster.Same(observation.Cluster) {
		return fmt.Errorf("the history holds %s, not %s; give --db another file", s.cluster, observation.Cluster)
	}
	scan, err := usage.Scan(ctx, client, observation.Surface, options)
	scan.CarryOver(s.evidence.Scan)
	maps.Copy(schemas, observation.Schemas)
	s.cluster, s.surface, s.evidence.Scan = observation.Cluster, observation.Surface, scan
	s.evidence.Surfaces = append(s.evidence.Surfaces, observation.Surface)
	s.timeline.Moments = append(slices.Clip(s.timeline.Moments), snapshot.Moment{Time: observation.Time, Unread: observation.Unread})
	s.timeline.LastSeen = observation.Time
	return err
}

func (s *state) addAudit(ctx context.Context, sources Sources) error {
	if len(sources.AuditLogs) == 0 {
		return nil
	}
	sources.Audit.Commit = func(tally *snapshot.Tally) error {
		s.evidence.Tally.Merge(tally)
		return nil
	}
	_, err := audit.ReadAll(ctx, sources.AuditLogs, sources.Audit)
	return err
}
