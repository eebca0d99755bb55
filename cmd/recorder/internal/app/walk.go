package app

import (
	"fmt"
	"slices"

	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// walk is the observations from one REF to another.
type walk struct {
	moments  []snapshot.Moment
	surfaces []snapshot.Surface
	document Changes
}

func (p *past) walk(since, until string) (walk, error) {
	to, err := p.resolve(until)
	if err != nil {
		return walk{}, err
	}
	from := place{Moment: p.moments[0]}
	if since != "" {
		if from, err = p.resolve(since); err != nil {
			return walk{}, err
		}
	}
	if from.Number > to.Number {
		return walk{}, fmt.Errorf("--since (%s) lies after --until (%s); swap them", describe(from.Moment), describe(to.Moment))
	}
	w := walk{moments: p.between(from.Moment, to.Moment), document: newChanges(p.name, describe(from.Moment), describe(to.Moment))}
	note := func(incomplete bool, format string, argument string) {
		w.document.Notes = append(w.document.Notes, fmt.Sprintf(format, argument))
		w.document.Incomplete = w.document.Incomplete || incomplete
	}
	if from.early || to.early {
		note(true, "The history starts later than asked, so this begins at its first observation, %s.", describe(p.moments[0]))
	}
	for _, unread := range to.Unread {
		note(true, "Unknown, and shown as last seen: %s.", unread)
	}
	if to.Unconfirmed {
		note(false, "The return to %s is unconfirmed: mid-upgrade, old and new API servers answer in turn.", to.Release.String())
	}
	if age := p.now.Sub(p.timeline.LastSeen); until == "" && age > readiness.MaxAge && !p.Cluster().Files {
		note(true, "The newest observation is %s old; run `recorder snapshot`.", snapshot.Span(age))
	}
	w.surfaces, err = p.Surfaces(w.moments)
	return w, err
}

func describe(moment snapshot.Moment) string {
	name := fmt.Sprintf("@%d", moment.Number)
	if moment.Label != "" {
		name += " " + moment.Label
	}
	return name + " of " + moment.Time.UTC().Format("2006-01-02 15:04 UTC")
}

// steps lists the changes from each observation to the next.
func (w walk) steps(schemas diff.Schemas, of selection) ([]diff.Change, error) {
	steps, err := diff.Steps(w.surfaces, schemas, of.holds)
	for i, changes := range steps {
		stamp(changes, w.moments[i+1])
	}
	return listOf(slices.Concat(steps...)), err
}

// date gives each net change the time of the last step of its kind.
func (w walk) date(net []diff.Change) error {
	type kind struct {
		diff.Type
		snapshot.API
	}
	steps, err := w.steps(nil, nil)
	last := map[kind]diff.Change{}
	for _, step := range steps {
		last[kind{step.Type, step.API()}] = step
	}
	for i := range net {
		if step, found := last[kind{net[i].Type, net[i].API()}]; found {
			net[i].Time, net[i].Unconfirmed = step.Time, step.Unconfirmed
		}
	}
	return err
}
