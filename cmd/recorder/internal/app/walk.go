package app

import (
	"fmt"
	"slices"

	"recorder/diff"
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
		from, err = p.resolve(since)
		if err != nil {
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
	if age := p.now.Sub(p.timeline.LastSeen); until == "" && age > snapshot.MaxAge && !p.Cluster().Files {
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

// date gives each net change the time of the last step of its kind, or else that of the walk's end.
func (w walk) date(net []diff.Change) error {
	type kind struct {
		diff.Type
		snapshot.API
	}
	last := make(map[kind]int, len(net))
	for i := range net {
		last[kind{net[i].Type, net[i].API()}] = len(w.moments) - 1
	}
	steps, err := diff.Steps(w.surfaces, nil, nil)
	for i, changes := range steps {
		for j := range changes {
			if this := (kind{changes[j].Type, changes[j].API()}); last[this] != 0 {
				last[this] = i + 1
			}
		}
	}
	for i := range net {
		stamp(net[i:i+1], w.moments[last[kind{net[i].Type, net[i].API()}]])
	}
	return err
}
