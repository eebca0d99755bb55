package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// selection is the resources that a RESOURCE argument names. A nil selection holds all.
type selection map[snapshot.ResourceID]bool

func (s selection) holds(id snapshot.ResourceID) bool { return s == nil || s[id] }

func (s selection) holdsGroup(group string) bool {
	return s == nil || slices.ContainsFunc(slices.Collect(maps.Keys(s)), func(id snapshot.ResourceID) bool { return id.Group == group })
}

// selectResources returns every match of a name, or nil for an empty name.
func selectResources(name string, known []*snapshot.Resource) (selection, error) {
	if name == "" {
		return nil, nil
	}
	selected := selection{}
	var similar []string
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	for _, resource := range known {
		if resource.Answers(name) {
			selected[resource.ResourceID] = true
		} else if strings.Contains(resource.String(), stem[:min(len(stem), 4)]) {
			similar = append(similar, resource.String())
		}
	}
	if len(selected) > 0 {
		return selected, nil
	}
	slices.Sort(similar)
	similar = slices.Compact(similar)
	if len(similar) > 0 {
		return nil, fmt.Errorf(
			"no resource is called %q; try %s, or list them with `recorder versions`",
			name,
			snapshot.Abridge(similar, 3),
		)
	}
	return nil, fmt.Errorf("no resource is called %q; list them with `recorder versions`", name)
}

// resourcesOf lists each distinct record of some surfaces.
func resourcesOf(surfaces ...snapshot.Surface) []*snapshot.Resource {
	distinct := map[*snapshot.Resource]bool{}
	for _, surface := range surfaces {
		for _, resource := range surface.Resources {
			distinct[resource] = true
		}
	}
	return slices.Collect(maps.Keys(distinct))
}

// resourcesCalled describes the resources that were called, which no surface need have.
func resourcesCalled(tally *snapshot.Tally) []*snapshot.Resource {
	var resources []*snapshot.Resource
	for _, calls := range tally.Rows() {
		entry, _ := lifecycle.Of(calls.API)
		resources = append(resources, &snapshot.Resource{
			ResourceID: calls.API.ResourceID(), Kind: entry.Kind, Versions: []snapshot.Version{{Name: calls.API.Version}},
		})
	}
	return resources
}

// Names are the words that can stand for a REF or a RESOURCE in one history.
type Names struct{ Labels, Resources []string }

// Names lists the labels, and the resources of the newest observation.
func (h History) Names(ctx context.Context) (names Names, err error) {
	err = h.read(ctx, func(p *past) error {
		for _, moment := range p.timeline.Moments {
			if moment.Label != "" {
				names.Labels = append(names.Labels, moment.Label)
			}
		}
		surface, err := p.newest()
		for _, resource := range surface.Sorted() {
			names.Resources = append(names.Resources, resource.String())
		}
		return err
	})
	return names, err
}
