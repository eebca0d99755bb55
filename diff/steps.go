package diff

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
)

// edit is what happened to one resource in one step.
type edit struct {
	id      snapshot.ResourceID
	step    int
	changes []Change
	hazards []Hazard
}

// Steps is Compare from each surface to the next. If wanted is set, only its resources are compared.
func Steps(surfaces []snapshot.Surface, schemas Schemas, wanted func(snapshot.ResourceID) bool) ([][]Change, error) {
	byStep, err := edits(surfaces, schemas, wanted, func(c comparison, e *edit) (err error) {
		e.changes, err = c.resource(e.id)
		return err
	})
	steps := make([][]Change, len(byStep))
	for i, edits := range byStep {
		steps[i], _ = comparison{from: surfaces[i], to: surfaces[i+1]}.assemble(edits)
	}
	return steps, err
}

// Review is Compare, with the hazards in the resources that changed.
func Review(from, to snapshot.Surface, schemas Schemas) (changes []Change, hazards []Hazard, err error) {
	byStep, err := edits([]snapshot.Surface{from, to}, schemas, nil, func(c comparison, e *edit) (err error) {
		e.changes, err = c.resource(e.id)
		if len(e.changes) > 0 {
			e.hazards, err = c.schemas.hazards(to.Resources[e.id])
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	changes, hazards = comparison{from: from, to: to}.assemble(byStep[0])
	return changes, hazards, nil
}

// edits has fill work out each resource that may differ in each step.
func edits(
	surfaces []snapshot.Surface, schemas Schemas, wanted func(snapshot.ResourceID) bool, fill func(comparison, *edit) error,
) ([][]*edit, error) {
	step := func(i int) comparison { return comparison{from: surfaces[i], to: surfaces[i+1]} }
	byStep, byResource := make([][]*edit, max(len(surfaces)-1, 0)), map[snapshot.ResourceID][]*edit{}
	for i := range byStep {
		for _, id := range step(i).differing() {
			if wanted == nil || wanted(id) {
				e := &edit{id: id, step: i}
				byStep[i], byResource[id] = append(byStep[i], e), append(byResource[id], e)
			}
		}
	}

	// A resource goes through all its steps at once, so that each of its schemas is loaded once.
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	for id, edits := range byResource {
		work.Go(func() error {
			cache := newSchemaCache(schemas)
			for _, e := range edits {
				c := step(e.step)
				c.schemas = cache
				if err := fill(c, e); err != nil {
					return err
				}
				cache.keepOnly(c.to.Resources[id])
			}
			return nil
		})
	}
	if err := work.Wait(); err != nil {
		return nil, err
	}
	return byStep, nil
}

// assemble orders a step's changes: the release first, and a group's own before those of its resources.
func (c comparison) assemble(edits []*edit) (changes []Change, hazards []Hazard) {
	for _, change := range c.groups() {
		edits = append(edits, &edit{id: change.ResourceID(), changes: []Change{change}})
	}
	slices.SortStableFunc(edits, func(a, b *edit) int { return a.id.Compare(b.id) })
	changes = make([]Change, 0, len(edits))
	if from, to := c.from.Release, c.to.Release; from != to && from.Minor != 0 && to.Minor != 0 {
		changes = append(changes, Change{Type: Release, From: from.String(), To: to.String()})
	}
	for _, e := range edits {
		changes, hazards = append(changes, e.changes...), append(hazards, e.hazards...)
	}
	for i := range changes {
		changes[i].Clients = []Usage{}
	}
	return changes, hazards
}
