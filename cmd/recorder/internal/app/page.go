package app

import (
	"context"
	"errors"

	"recorder/cmd/recorder/internal/advice"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/store"
)

// Page is a report, and the history that led to it.
type Page struct {
	Report
	// Unjudged is why there is no verdict but incomplete: there is no history yet, or no release to go on from.
	Unjudged error
	// Timeline has the settled moments, and last that of a live look.
	Timeline snapshot.Timeline
	// Resources counts those of the newest surface, changed or not.
	Resources int
	Lanes     []Lane
	Activity  Activity
}

// Page is Report with the history around it. Where there is nothing to judge yet, it gives what there is.
func (h History) Page(ctx context.Context, q Question, sources Sources) (Page, error) {
	sources.wholeTimeline = true
	l, err := h.load(ctx, q, sources)
	if errors.Is(err, store.ErrNoHistory) {
		return Page{Report: nothingLoaded(h.Name, h.Now(), q).unjudged(), Unjudged: advice.On(err)}, nil
	}
	if err != nil {
		return Page{}, err
	}
	page := Page{Timeline: l.Evidence.Timeline, Resources: len(l.Now.Resources)}
	page.Timeline.Moments = l.whole.moments
	err = l.settleTarget(q)
	if err == nil {
		err = l.addTrial(ctx)
	}
	if errors.Is(err, errNoTarget) {
		page.Report, page.Unjudged, err = l.unjudged(), err, nil
	} else if err == nil {
		page.Report, err = judge(l.Input)
		addSuspects(ctx, sources, l.Now, page.Findings)
	}
	if err != nil {
		return Page{}, err
	}
	page.Activity = activity(&l.Evidence, l.Now, l.Target.Future(l.Now))
	page.Lanes, err = l.whole.lanes()
	return page, err
}

func (l *loaded) unjudged() Report {
	return Report{Document: NewDocument(), Report: readiness.Report{
		Cluster: l.Cluster, Time: l.Evidence.Window.To, Verdict: readiness.Incomplete, Coverage: advice.Coverage(l.Coverage),
	}}
}
