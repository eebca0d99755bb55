package app

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// The names of moments that every history has.
const (
	LastUpgrade = "last-upgrade"
	LastChange  = "last-change"
)

const refForms = "24h, 7d, 2w, 2027-01-02, an RFC 3339 time, a label, @12, " + LastUpgrade + " or " + LastChange

// ParseDuration reads a Go duration, or a whole number of days or weeks such as 7d or 2w.
func ParseDuration(text string) (time.Duration, error) {
	const day, most = 24 * time.Hour, 10000
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			if count, err := strconv.Atoi(number); err == nil && count >= 0 && count <= most {
				return time.Duration(count) * unit, nil
			}
		}
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a duration; write it like 90s, 24h, 7d or 2w", text)
	}
	return duration, nil
}

// ParseTime reads an RFC 3339 time, a date (its start in UTC), or a duration before now.
func ParseTime(text string, now time.Time) (time.Time, error) {
	if ago, err := ParseDuration(text); err == nil {
		return now.Add(-ago).UTC(), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it like 24h, 7d, 2027-01-02 or 2027-01-02T15:04:05Z", text)
}

// CheckLabel refuses a label that a later --since would take for something else.
func CheckLabel(label string) error {
	_, err := ParseTime(label, time.Time{})
	if err == nil || strings.HasPrefix(label, "@") || label == LastUpgrade || label == LastChange {
		return fmt.Errorf("the label %q would be read as a time or a built-in name; try %q", label, "at-"+strings.TrimPrefix(label, "@"))
	}
	return nil
}

// place is where a REF points.
type place struct {
	snapshot.Moment
	// at is the time asked for, which may lie after the moment that was in force then.
	at time.Time
	// early is set if the history starts after that time.
	early bool
}

// resolve finds a REF. An empty one is the newest observation.
func (p *past) resolve(ref string) (place, error) {
	if err := p.requireObservation(); err != nil {
		return place{}, err
	}
	if at, err := ParseTime(ref, p.now); err == nil {
		i := p.indexAt(at)
		return place{Moment: p.moments[max(i, 0)], at: at, early: i < 0}, nil
	}
	moment, err := p.named(ref)
	return place{Moment: moment, at: moment.Time}, err
}

// start is when a window of evidence opens. A time needs no observation.
func (p *past) start(ref string) (time.Time, error) {
	if ref == "" {
		return p.now.Add(-p.window), nil
	}
	if at, err := ParseTime(ref, p.now); err == nil {
		return at, nil
	}
	place, err := p.resolve(ref)
	return place.at, err
}

// indexAt finds the moment in force at a time, or -1. If the clock once went
// backwards it errs early, so that a diff shows too much and never too little.
func (p *past) indexAt(at time.Time) int {
	if i := slices.IndexFunc(p.moments, func(m snapshot.Moment) bool { return m.Time.After(at) }); i >= 0 {
		return i - 1
	}
	return len(p.moments) - 1
}

func (p *past) named(ref string) (snapshot.Moment, error) {
	switch ref {
	case "":
		return p.moments[len(p.moments)-1], nil
	case LastUpgrade:
		for i := len(p.moments) - 1; i > 0; i-- {
			if p.moments[i].Release.Minor != p.moments[i-1].Release.Minor {
				return p.moments[i-1], nil
			}
		}
		return snapshot.Moment{}, errors.New(
			"the history holds no Kubernetes upgrade; run `recorder snapshot` after one, or try --since " + LastChange,
		)
	case LastChange:
		return p.beforeLastChange()
	}
	// A flip that readers hide can still be asked for by name.
	var labels []string
	for _, moment := range slices.Backward(slices.Concat(p.timeline.Moments, p.moments)) {
		if ref == "@"+strconv.Itoa(moment.Number) {
			return moment, nil
		}
	}
	for _, moment := range slices.Backward(p.timeline.Moments) {
		if ref == moment.Label {
			return p.named("@" + strconv.Itoa(moment.Number))
		}
		if moment.Label != "" && !slices.Contains(labels, moment.Label) {
			labels = append(labels, moment.Label)
		}
	}
	known := fmt.Sprintf("observations @%d to @%d", p.timeline.Moments[0].Number, p.timeline.Newest().Number)
	if len(labels) > 0 {
		known += " and the labels " + snapshot.Abridge(labels, 8)
	}
	return snapshot.Moment{}, fmt.Errorf("there is no moment %q; the history has %s, and a moment is written as %s", ref, known, refForms)
}

// beforeLastChange returns the first moment if nothing has ever changed.
func (p *past) beforeLastChange() (snapshot.Moment, error) {
	for i := len(p.moments) - 1; i > 0; i-- {
		pair, err := p.Surfaces(p.moments[i-1 : i+1])
		if err != nil {
			return snapshot.Moment{}, err
		}
		if changes, err := diff.Compare(pair[0], pair[1], p); err != nil || len(changes) > 0 {
			return p.moments[i-1], err
		}
	}
	return p.moments[0], nil
}

// between lists from, the settled moments after it, and to.
func (p *past) between(from, to snapshot.Moment) []snapshot.Moment {
	moments := []snapshot.Moment{from}
	for _, moment := range p.moments {
		if from.Number < moment.Number && moment.Number < to.Number {
			moments = append(moments, moment)
		}
	}
	if to.Number != from.Number {
		moments = append(moments, to)
	}
	return moments
}
