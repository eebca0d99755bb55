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
}

// Steps is Compare from each surface to the next. If wanted is set, only its resources are compared.
func Steps(surfaces []snapshot.Surface, schemas Schemas, wanted func(snapshot.ResourceID) bool) ([][]Change, error) {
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
		work.Go(func() (err error) {
			shelf := shelfOf(schemas)
			defer shelf.release()
			for _, e := range edits {
				c := step(e.step)
				c.shelf = shelf
				if e.changes, err = c.resource(id); err != nil {
					return err
				}
				shelf.keepOnly(c.to.Resources[id])
			}
			return nil
		})
	}
	if err := work.Wait(); err != nil {
		return nil, err
	}
	steps := make([][]Change, len(byStep))
	for i, edits := range byStep {
		steps[i] = step(i).assemble(edits)
	}
	return steps, nil
}

// assemble orders a step's changes: the release first, and a group's own before those of its resources.
func (c comparison) assemble(edits []*edit) []Change {
	for _, change := range c.groups() {
		edits = append(edits, &edit{id: change.ResourceID(), changes: []Change{change}})
	}
	slices.SortStableFunc(edits, func(a, b *edit) int { return a.id.Compare(b.id) })
	parts := [][]Change{nil}
	if from, to := c.from.Release, c.to.Release; from != to && from.Minor != 0 && to.Minor != 0 {
		parts[0] = []Change{{Type: Release, From: from.String(), To: to.String()}}
	}
	for _, e := range edits {
		parts = append(parts, e.changes)
	}
	changes := slices.Concat(parts...)
	if changes == nil {
		return []Change{}
	}
	for i := range changes {
		changes[i].Clients = []Usage{}
	}
	return changes
}
