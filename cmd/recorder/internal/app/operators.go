package app

import (
	"context"
	"errors"
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/lifecycle"
	"recorder/store"
)

// Operators is the operators on a cluster, and how far each can be upgraded.
type Operators struct {
	Document
	Cluster   string     `json:"cluster"`
	Release   string     `json:"release"`
	Operators []Operator `json:"operators"`
	// Others are the groups, or the parts of groups, that neither Kubernetes nor the catalog knows.
	Others   []OtherGroup        `json:"others"`
	Coverage []snapshot.Coverage `json:"coverage"`
}

// Operator is one operator of the catalog on a cluster.
type Operator struct {
	Name    string `json:"name"`
	Channel string `json:"channel,omitempty"`
	// Release is "v1.16.2" if a label or Helm says so, "1.15 to 1.16" by the CRDs, or empty if those fit no release.
	Release string          `json:"release"`
	Basis   catalog.Basis   `json:"basis"`
	Newest  catalog.Release `json:"newest"`
	// HelmSays is the release by Helm, where the CRDs are those of another.
	HelmSays string `json:"helmSays,omitempty"`
	// FirstBreak has a blocker. FirstSchemaBreak changes the schema of a kind in use, and may have one.
	FirstBreak       *readiness.Break `json:"firstBreak"`
	FirstSchemaBreak *readiness.Break `json:"firstSchemaBreak"`
}

// OtherGroup is resources outside the catalog.
type OtherGroup struct {
	Group     string   `json:"group"`
	Resources []string `json:"resources"`
	// Served and Deprecated hold a version if any of the resources has it so.
	Served     []string `json:"served"`
	Deprecated []string `json:"deprecated"`
}

// Operators finds the catalog's operators on the cluster, and for each the first release that breaks something.
func (h History) Operators(ctx context.Context, q Question, sources Sources) (Operators, error) {
	l, err := h.load(ctx, q, sources)
	switch {
	case errors.Is(err, store.ErrNoHistory), err == nil && len(l.Now.Resources) == 0:
		return Operators{}, errors.New("nothing is recorded of this cluster yet; pass --live to look at it now, or run `recorder snapshot`")
	case err != nil:
		return Operators{}, err
	}
	// Only a verdict knows whether the log or the counters are the source that covers the callers.
	today, err := judge(l.Input)
	if err != nil {
		return Operators{}, err
	}
	document := Operators{
		Document: NewDocument(), Cluster: l.Cluster, Release: l.Now.Release.String(),
		Operators: []Operator{}, Coverage: today.Coverage,
	}
	installations := catalog.Installed(l.Now, l.Evidence.Scan.Releases)
	for _, installed := range installations {
		first, err := readiness.FirstBreak(l.Input, installed)
		if err != nil {
			return Operators{}, err
		}
		document.Operators = append(document.Operators, Operator{
			Name: installed.Operator.Name, Channel: installed.Operator.Channel,
			Release: installed.Release(), Basis: installed.Basis, HelmSays: installed.Disputed, Newest: installed.Operator.Newest(),
			FirstBreak: first, FirstSchemaBreak: readiness.FirstSchemaBreak(l.Input, installed),
		})
	}
	document.Others = otherGroups(l.Now, installations)
	return document, nil
}

func otherGroups(surface snapshot.Surface, installations []catalog.Installation) []OtherGroup {
	groups := []OtherGroup{}
	for _, resource := range surface.Sorted() {
		holds := func(installed catalog.Installation) bool { return slices.Contains(installed.Resources, resource) }
		if lifecycle.IsBuiltIn(resource) || slices.ContainsFunc(installations, holds) {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Group != resource.Group {
			groups = append(groups, OtherGroup{Group: resource.Group})
		}
		group, form := &groups[len(groups)-1], catalog.FormOf(resource)
		group.Resources = append(group.Resources, resource.Name)
		group.Served, group.Deprecated = unionOfVersions(group.Served, form.Served), unionOfVersions(group.Deprecated, form.Deprecated)
	}
	return groups
}

func unionOfVersions(a, b []string) []string {
	return listOf(slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(a, b)), snapshot.CompareVersions)))
}

// Catalog is the operators that this program knows.
type Catalog struct {
	Document
	Operators []CatalogEntry `json:"operators"`
}

// CatalogEntry is one operator's releases, and whose work they are.
type CatalogEntry struct {
	Name    string        `json:"name"`
	Source  string        `json:"source"`
	Credit  string        `json:"credit"`
	License string        `json:"license"`
	Tags    []catalog.Tag `json:"releases"`
}

// ListCatalog needs no cluster and no history.
func ListCatalog() Catalog {
	document := Catalog{Document: NewDocument()}
	for _, o := range catalog.Operators() {
		entry := CatalogEntry{Name: o.Name, Source: o.Source, Credit: o.Credit, License: o.License, Tags: o.Tags}
		document.Operators = append(document.Operators, entry)
	}
	return document
}
