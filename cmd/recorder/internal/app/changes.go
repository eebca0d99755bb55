package app

import (
	"context"
	"slices"

	"recorder/cmd/recorder/internal/advice"
	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/usage"
)

// Changes is the answer of diff and of log.
type Changes struct {
	Document
	Cluster string `json:"cluster"`
	// From and To name the two sides, for people.
	From    string        `json:"from"`
	To      string        `json:"to"`
	Changes []diff.Change `json:"changes"`
	// Operators and DeletedCRDs are in a diff alone.
	Operators   []OperatorChange `json:"operators,omitempty"`
	DeletedCRDs []DeletedCRD     `json:"deletedCRDs,omitempty"`
	// Warnings are the hazards in the CRDs that changed.
	Warnings []diff.Hazard `json:"warnings"`
	// Notes say what the answer could not see.
	Notes []string `json:"notes"`
	// Incomplete is set if changes may be missing.
	Incomplete bool `json:"incomplete"`
	// Coverage is that of the evidence behind the clients.
	Coverage []snapshot.Coverage `json:"coverage"`
}

// LogQuery narrows a log. Its zero value asks for everything.
type LogQuery struct {
	Resource string
	// Since and Until are REFs.
	Since, Until string
	// WithoutClients spares reading the calls.
	WithoutClients bool
}

// Log lists every change, in order.
func (h History) Log(ctx context.Context, query LogQuery) (log Changes, err error) {
	err = h.read(ctx, func(p *past) error {
		walk, err := p.walk(query.Since, query.Until)
		if err != nil {
			return err
		}
		log = walk.document
		var selected selection
		if query.Resource != "" {
			all, err := p.Surfaces(p.moments)
			if err != nil {
				return err
			}
			selected, err = selectResources(query.Resource, resourcesOf(all...))
			if err != nil {
				return err
			}
		}
		log.Changes, err = walk.steps(p, selected)
		if err != nil {
			return err
		}
		if selected != nil {
			log.Changes = slices.DeleteFunc(log.Changes, func(c diff.Change) bool {
				return c.Type == diff.Release || c.Resource == "" && !selected.holdsGroup(c.Group)
			})
		}
		if query.WithoutClients {
			return nil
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
		from, to := walk.surfaces[0], walk.surfaces[len(walk.surfaces)-1]
		if err := net.compare(from, to, p); err != nil {
			return err
		}
		releases, err := p.releasesWithin(walk)
		if err != nil {
			return err
		}
		net.Operators, net.DeletedCRDs = operatorChanges(from, to, releases), walk.deletedCRDs()
		if err := walk.date(net.Changes); err != nil {
			return err
		}
		return p.attachClients(&net)
	})
	return net, err
}

// compare fills in the changes from one surface to another, and the hazards in what they touch.
func (c *Changes) compare(from, to snapshot.Surface, schemas diff.Schemas) (err error) {
	c.Changes, c.Warnings, err = diff.Review(from, to, schemas)
	c.Warnings = listOf(c.Warnings)
	return err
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
	changed := map[string][]*diff.Change{}
	for i, change := range document.Changes {
		changed[change.Group] = append(changed[change.Group], &document.Changes[i])
	}
	affected := func(api snapshot.API) bool {
		return slices.ContainsFunc(changed[api.Group], func(c *diff.Change) bool { return c.Affects(api) })
	}
	evidence, err := p.evidence(first.Add(-p.window), p.whoCalls(affected))
	if err != nil {
		return err
	}
	now, err := p.newest()
	if err != nil {
		return err
	}
	diff.Attach(document.Changes, diff.Usages(&evidence, now))
	if !p.Cluster().Files || len(evidence.Tally.Coverage.Logged) > 0 {
		document.Coverage = clientCoverage(&evidence)
	}
	return nil
}

// clientCoverage is that of the sources from which clients are known.
func clientCoverage(evidence *snapshot.Evidence) []snapshot.Coverage {
	return slices.DeleteFunc(advice.Coverage(usage.Cover(evidence, usage.Options{})), func(c snapshot.Coverage) bool {
		return c.Source != snapshot.SourceAudit && c.Source != snapshot.SourceObjects
	})
}
