package app

import (
	"context"
	"fmt"
	"slices"

	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Changes is the answer of diff and of log.
type Changes struct {
	Document
	Cluster string `json:"cluster"`
	// From and To name the two sides, for people.
	From    string        `json:"from"`
	To      string        `json:"to"`
	Changes []diff.Change `json:"changes"`
	// Warnings are the hazards in the CRDs that changed.
	Warnings []diff.Hazard `json:"warnings"`
	// Notes say what the answer could not see.
	Notes []string `json:"notes"`
	// Incomplete is set if changes may be missing.
	Incomplete bool `json:"incomplete"`
	// Coverage is that of the evidence behind the clients.
	Coverage []snapshot.Coverage `json:"coverage"`
}

// Log lists every change between two REFs, in order. Either may be empty, as may the resource.
func (h History) Log(ctx context.Context, resource, since, until string) (log Changes, err error) {
	err = h.read(ctx, func(p *past) error {
		walk, err := p.walk(since, until)
		if err != nil {
			return err
		}
		log = walk.document
		if log.Changes, err = walk.steps(p); err != nil {
			return err
		}
		if resource != "" {
			all, err := p.surfaces(p.moments)
			if err != nil {
				return err
			}
			selected, err := selectResources(resource, resourcesOf(all...))
			if err != nil {
				return err
			}
			log.Changes = slices.DeleteFunc(log.Changes, func(c diff.Change) bool {
				return c.Type == diff.Release || !selected.holds(c.ResourceID()) && (c.Resource != "" || !selected.holdsGroup(c.Group))
			})
		}
		return p.attachClients(&log)
	})
	return log, err
}

// Diff gives the net change between two REFs.
func (h History) Diff(ctx context.Context, since, until string) (net Changes, err error) {
	err = h.read(ctx, func(p *past) error {
		walk, err := p.walk(since, until)
		if err != nil {
			return err
		}
		net = walk.document
		last := len(walk.moments) - 1
		if err := net.compare(walk.surfaces[0], walk.surfaces[last], p); err != nil {
			return err
		}
		stamp(net.Changes, walk.moments[last])
		if err := walk.date(net.Changes); err != nil {
			return err
		}
		return p.attachClients(&net)
	})
	return net, err
}

// compare fills in the changes from one surface to another, and the hazards in what they touch.
func (c *Changes) compare(from, to snapshot.Surface, schemas diff.Schemas) (err error) {
	if c.Changes, err = diff.Compare(from, to, schemas); err != nil {
		return err
	}
	var touched []snapshot.ResourceID
	for _, change := range c.Changes {
		touched = append(touched, change.ResourceID())
	}
	for _, id := range slices.Compact(touched) {
		hazards, err := diff.Hazards(to.Resources[id], schemas)
		if err != nil {
			return err
		}
		c.Warnings = append(c.Warnings, hazards...)
	}
	return nil
}

func newChanges(cluster, from, to string) Changes {
	return Changes{
		Document: NewDocument(), Cluster: cluster, From: from, To: to,
		Changes: []diff.Change{}, Warnings: []diff.Hazard{}, Notes: []string{}, Coverage: []snapshot.Coverage{},
	}
}

func stamp(changes []diff.Change, moment snapshot.Moment) {
	for i := range changes {
		changes[i].Time, changes[i].Unconfirmed = moment.Time, moment.Unconfirmed
	}
}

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
	w.surfaces, err = p.surfaces(w.moments)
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
func (w walk) steps(schemas diff.Schemas) ([]diff.Change, error) {
	all := []diff.Change{}
	for i := 1; i < len(w.moments); i++ {
		changes, err := diff.Compare(w.surfaces[i-1], w.surfaces[i], schemas)
		if err != nil {
			return nil, err
		}
		stamp(changes, w.moments[i])
		all = append(all, changes...)
	}
	return all, nil
}

// date gives each net change the time of the last step of its kind.
func (w walk) date(net []diff.Change) error {
	type kind struct {
		diff.Type
		snapshot.API
	}
	steps, err := w.steps(nil)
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

// attachClients names those who called from one window before the first change until now.
func (p *past) attachClients(document *Changes) error {
	if len(document.Changes) == 0 {
		return nil
	}
	first := p.now
	for _, change := range document.Changes {
		if !change.Time.IsZero() && change.Time.Before(first) {
			first = change.Time
		}
	}
	evidence, err := p.evidence(first.Add(-p.window), nil)
	if err != nil {
		return err
	}
	now, err := p.newest()
	if err != nil {
		return err
	}
	diff.Attach(document.Changes, diff.Usages(&evidence, now))
	if !p.Cluster().Files || evidence.Tally.Len() > 0 {
		document.Coverage = p.clientCoverage(&evidence)
	}
	return nil
}

// clientCoverage is that of the sources from which clients are known.
func (p *past) clientCoverage(evidence *snapshot.Evidence) []snapshot.Coverage {
	return slices.DeleteFunc(readiness.Cover(p.timeline, evidence, nil, nil), func(c snapshot.Coverage) bool {
		return c.Source != snapshot.SourceAudit && c.Source != snapshot.SourceObjects
	})
}
