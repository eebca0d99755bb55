package app

import (
	"context"
	"errors"
	"slices"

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
	var whole walk
	input, timeline, err := h.gather(ctx, q, sources, func(p *past) (err error) {
		whole.moments = p.moments
		whole.surfaces, err = p.Surfaces(p.moments)
		return err
	})
	if errors.Is(err, store.ErrNoHistory) {
		input.Cluster, input.Evidence.Window.To = h.Name, h.Now().UTC()
		input.Coverage = readiness.Cover(timeline, &input.Evidence, q.Skip, nil)
		return Page{Report: unjudged(input), Unjudged: err}, nil
	} else if err != nil {
		return Page{}, err
	}
	if sources.Live != nil {
		whole.moments = append(slices.Clip(whole.moments), snapshot.Moment{Time: timeline.LastSeen, Release: input.Now.Release})
		whole.surfaces = append(whole.surfaces, input.Now)
	}
	timeline.Moments = whole.moments
	page := Page{Timeline: timeline, Resources: len(input.Now.Resources)}
	if input.Target, err = settleTarget(input.Target, q.HasTarget(), input.Now.Release.Minor); err == nil {
		page.Report, err = assess(input)
	} else if errors.Is(err, errNoTarget) {
		page.Report, page.Unjudged, err = unjudged(input), err, nil
	}
	if err != nil {
		return Page{}, err
	}
	page.Activity = activity(&input.Evidence, input.Now, input.Target.Future(input.Now))
	page.Lanes, err = whole.lanes()
	return page, err
}

func unjudged(input readiness.Input) Report {
	return Report{Document: NewDocument(), Report: readiness.Report{
		Cluster: input.Cluster, Time: input.Evidence.Window.To, Verdict: readiness.Incomplete, Coverage: input.Coverage,
	}}
}
