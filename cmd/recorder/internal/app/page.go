package app

import (
	"context"
	"errors"
	"time"

	"recorder/cmd/recorder/internal/advice"
	"recorder/cmd/recorder/internal/trial"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/store"
)

// Page is a report, what to do about it, and the history that led to it.
type Page struct {
	Report
	// Unjudged is why there is no verdict but incomplete: there is no history yet, or no release to go on from.
	Unjudged error
	// Plan has no stages if the page is Unjudged.
	Plan Plan
	// Timeline has the settled moments, and last that of a live look.
	Timeline snapshot.Timeline
	// Resources counts those of the newest surface, changed or not.
	Resources int
	Lanes     []Lane
	Activity  Activity
	// Daemon is nil, and Targets empty, for a page that is saved.
	Daemon  *Daemon
	Targets []TargetGroup
}

// Page is Report with the history around it. Where there is nothing to judge yet, it gives what there is.
func (h History) Page(ctx context.Context, q Question, sources Sources) (Page, error) {
	return h.page(ctx, q, sources, nil)
}

func (h History) page(ctx context.Context, q Question, sources Sources, daemon *Daemon) (Page, error) {
	sources.wholeTimeline = true
	page := Page{Daemon: daemon}
	l, err := h.load(ctx, q, sources)
	if errors.Is(err, store.ErrNoHistory) {
		page.leaveUnjudged(nothingLoaded(h.Name, h.Now(), q), advice.On(err))
		return page, nil
	}
	if err != nil {
		return Page{}, err
	}
	if daemon != nil {
		if err := l.checkDaemonTarget(); err != nil {
			return Page{}, err
		}
	}
	err = l.settleTarget(q)
	if errors.Is(err, errNoTarget) {
		page.leaveUnjudged(l, err)
		err = nil
	} else if err == nil {
		err = page.judge(ctx, l, q)
	}
	if err != nil {
		return Page{}, err
	}
	if daemon != nil {
		page.Targets = l.targets()
		daemon.lendSuspects(page.Findings)
	}
	addSuspects(ctx, sources, l.Now, page.Findings)
	page.Timeline, page.Resources = l.Evidence.Timeline, len(l.Now.Resources)
	page.Timeline.Moments = l.whole.moments
	page.Activity = activity(&l.Evidence, l.Now, l.Target.Future(l.Now), page.Findings)
	page.Lanes, err = l.whole.lanes()
	return page, err
}

func (p *Page) leaveUnjudged(l *loaded, why error) {
	p.Unjudged = why
	p.setReport(l, readiness.Report{Cluster: l.Cluster, Time: l.Evidence.Window.To, Verdict: readiness.Incomplete, Coverage: l.Coverage})
}

func (p *Page) setReport(l *loaded, report readiness.Report) {
	if p.Daemon != nil {
		advice.DaemonReport(&report)
	}
	p.Report = advised(report, l.Input)
}

// judge fills in the report and the plan. With one stage they share a trial, so that live objects are read once.
func (p *Page) judge(ctx context.Context, l *loaded, q Question) error {
	tried, err := trial.Run(ctx, l.Input, l.material)
	if err != nil {
		return err
	}
	report, err := readiness.Assess(tried)
	if err != nil {
		return err
	}
	stops, err := l.stops(ctx, q)
	if err != nil {
		return err
	}
	made, err := plan.Make(l.Input, stops, func(stage int, input readiness.Input) (readiness.Input, error) {
		if len(stops) == 1 {
			return tried, nil
		}
		return l.tryStage(ctx, stops, stage, input)
	})
	if err != nil {
		return err
	}
	if p.Daemon != nil {
		advice.DaemonPlan(&made)
	}
	advice.Plan(&made)
	p.Plan = Plan{NewDocument(), made}
	p.setReport(l, report)
	return nil
}

// Unseen reports whether the latest tries to observe the cluster failed, so that it may have changed since.
func (p Page) Unseen() bool {
	seen := p.Timeline.LastSeen
	if p.Daemon != nil {
		return p.Daemon.Failure != nil || !seen.IsZero() && p.Time.Sub(seen) > p.Daemon.LongestPause
	}
	// A gap that is over ends just after the observation that closed it.
	return p.Timeline.Gaps.Span().To.After(seen.Add(time.Minute))
}
