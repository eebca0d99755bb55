package impact

import (
	"context"
	"fmt"
	"slices"

	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// Judge takes objects along a route. It is safe for concurrent use.
type Judge struct {
	*Route
	before, after map[string]*server.Version
}

// NewJudge prepares both CRDs as a release would serve them.
func NewJudge(route *Route, release snapshot.Minor) (*Judge, error) {
	before, err := route.prepare(route.Before, release)
	if err != nil {
		return nil, err
	}
	after, err := route.prepare(route.After, release)
	return &Judge{Route: route, before: before, after: after}, err
}

func (r *Route) prepare(resource *snapshot.Resource, release snapshot.Minor) (map[string]*server.Version, error) {
	versions := map[string]*server.Version{}
	for _, version := range resource.Versions {
		prepared, err := server.NewVersion(resource, version.Name, r.schemas, release)
		if err != nil {
			return nil, fmt.Errorf("version %s: %w", version.Name, err)
		}
		versions[version.Name] = prepared
	}
	return versions, nil
}

// Object judges an object as it is read today at one of the route's views. The outcomes of all views
// together are its fate. The writes are its managedFields.
func (j *Judge) Object(ctx context.Context, view string, body server.Object, writes []snapshot.Write) Outcome {
	p := passage{Judge: j, view: j.before[view], body: body}
	p.noteWriters(writes)
	if view == j.mainView() {
		p.followRoute(ctx)
	} else {
		p.judgeAlone(ctx)
	}
	return p.outcome
}

// passage is one object on its route.
type passage struct {
	*Judge
	view *server.Version
	body server.Object
	// writers are the versions at which its clients write today, and managed all that its managedFields name.
	writers, managed []string
	// defaults are today's versions that may have filled in values.
	defaults []*server.Version
	outcome  Outcome
}

func (p *passage) noteWriters(writes []snapshot.Write) {
	object := snapshot.Object{Writes: writes}
	p.defaults = []*server.Version{p.view}
	for _, write := range writes {
		version := write.APIVersion.Version
		if !slices.Contains(p.managed, version) {
			p.managed = append(p.managed, version)
		}
		if p.Before.Version(version).Served && !object.Superseded(write) && !slices.Contains(p.writers, version) {
			p.writers = append(p.writers, version)
			p.defaults = append(p.defaults, p.before[version])
		}
	}
	if len(p.writers) == 0 {
		p.writers = []string{p.mainView()}
	}
}

// renamed returns a new version if the object gets there with nothing but its apiVersion changed.
func (p *passage) renamed(version string) *server.Version {
	switch {
	case version == p.view.Name:
	case slices.Contains(p.unknown, version):
		p.outcome.Unknown = "only the new conversion webhook knows what they hold at " + version
		return nil
	case p.shownToday(version):
		return nil // it is judged at a view of its own
	case converts(p.After) && p.Before.Version(version).Served && p.Before.Version(version).Schema != p.view.Schema:
		return nil // a new webhook converts it, and its schema has nothing new that could break
	}
	return p.after[version]
}

// followRoute takes the object from storage to each of its writers, and back.
func (p *passage) followRoute(ctx context.Context) {
	held := p.body
	if stored := p.after[p.view.Name]; stored != nil {
		held = stored.Decode(p.body)
		p.lose(p.body, held, Loss{Version: stored.Name, When: OnRead})
		p.noteDefaults(stored, p.body, held)
	}
	p.judgeHiddenStores()
	storage := p.renamed(p.After.Storage())
	if storage != nil {
		p.lose(p.body, storage.Convert(p.body), Loss{Version: storage.Name, When: OnStore})
	}
	for _, writer := range p.writers {
		version := p.renamed(p.writtenAt(writer))
		if version == nil {
			continue
		}
		seen := p.body
		if version.Name == writer && !converts(p.Before) {
			seen = p.before[writer].Convert(p.body) // the rest is lost on this route already
		}
		p.lose(seen, version.Convert(seen), Loss{Version: version.Name, When: OnWrite})
		live := version.Convert(held)
		written := version.Decode(live)
		if storage != nil {
			written = version.Convert(storage.Decode(written))
		}
		p.noteDefaults(version, p.body, written)
		p.validate(ctx, version, live, written)
		p.applyAtManagers(version, live)
	}
}

// judgeHiddenStores covers the older storage versions that are not served, and so have no view.
func (p *passage) judgeHiddenStores() {
	for _, name := range p.stored() {
		was, is := p.before[name], p.after[name]
		if was == nil || is == nil || was.Served || !slices.Contains(p.breaking, name) {
			continue
		}
		if converts(p.Before) {
			p.outcome.Unknown = "they may be stored as " + name + ", which changes and is not served"
			continue
		}
		stored := was.Convert(p.body)
		p.lose(stored, is.Convert(stored), Loss{Version: name, When: p.readOf(name)})
	}
}

// judgeAlone judges the object by the new schema of the very version at which it was read.
func (p *passage) judgeAlone(ctx context.Context) {
	version := p.after[p.view.Name]
	live := version.Decode(p.body)
	written := slices.ContainsFunc(p.writers, func(writer string) bool { return p.writtenAt(writer) == version.Name })
	switch shown := p.shownToday(version.Name); {
	case shown && written:
		p.lose(p.body, live, Loss{Version: version.Name, When: OnWrite})
		p.noteDefaults(version, p.body, live)
		p.validate(ctx, version, live, live)
	case shown && version.Storage:
		p.lose(p.body, live, Loss{Version: version.Name, When: OnStore})
	case slices.Contains(p.stored(), version.Name):
		p.lose(p.body, live, Loss{Version: version.Name, When: p.readOf(version.Name)})
	}
}

func (p *passage) readOf(stored string) Moment {
	if stored == p.Before.Storage() {
		return OnRead
	}
	return IfStillStored
}

func (p *passage) lose(before, after server.Object, loss Loss) {
	for _, path := range p.view.Missing(before, after, p.defaults...) {
		loss.Field = path
		p.outcome.addLoss(loss)
	}
}

func (p *passage) noteDefaults(version *server.Version, before, after server.Object) {
	p.outcome.touch(byDefault, version.Missing(after, before)...)
	if was := p.before[version.Name]; was != nil {
		p.outcome.touch(byDefault, was.OutdatedDefaults(before, version)...)
	}
}

// validate tries a label on the object as it is read, and a create of it as it stands after a write.
func (p *passage) validate(ctx context.Context, version *server.Version, live, written server.Object) {
	p.outcome.addRefusal(Refusal{Request: Patch, Version: version.Name, Violations: version.Label(ctx, live)})
	p.outcome.addRefusal(Refusal{Request: Apply, Version: version.Name, Violations: version.Apply(live)})
	p.outcome.addRefusal(Refusal{Request: Create, Version: version.Name, Violations: version.Create(ctx, written)})
}

// applyAtManagers follows server-side apply to the version of each field manager, which it reaches without pruning.
func (p *passage) applyAtManagers(version *server.Version, live server.Object) {
	if converts(p.After) {
		return
	}
	for _, name := range p.managed {
		if manager := p.after[name]; manager != nil && manager != version {
			p.outcome.addRefusal(Refusal{Request: Apply, Version: version.Name, Violations: manager.Apply(live)})
		}
	}
}
