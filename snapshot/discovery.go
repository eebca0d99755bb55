package snapshot

import (
	"slices"
	"strings"

	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AddAggregated adds the groups of an aggregated discovery document. Its v2 and
// v2beta1 forms are the same. A stale version is unavailable, whatever it lists.
func (s Surface) AddAggregated(list *apidiscovery.APIGroupDiscoveryList) {
	for _, group := range list.Items {
		for _, version := range group.Versions {
			gv := GroupVersion{Group: group.Name, Version: version.Version}
			s.Offer(gv)
			if version.Freshness == apidiscovery.DiscoveryFreshnessStale {
				s.MarkUnavailable(gv)
				continue
			}
			for _, entry := range version.Resources {
				// An entry with no kind only carries subresources.
				if entry.ResponseKind == nil || entry.ResponseKind.Kind == "" {
					continue
				}
				served := Version{Name: gv.Version, Served: true}
				for _, sub := range entry.Subresources {
					served.Subresources = append(served.Subresources, sub.Subresource)
				}
				s.serve(served, Resource{
					Group: gv.Group, Name: entry.Resource,
					Kind:       entry.ResponseKind.Kind,
					Singular:   entry.SingularResource,
					ShortNames: entry.ShortNames,
					Namespaced: entry.Scope == apidiscovery.ScopeNamespace,
					Verbs:      entry.Verbs,
				})
			}
		}
	}
}

// AddGroup offers the versions of a group from legacy discovery, the preferred one first.
func (s Surface) AddGroup(group *metav1.APIGroup) {
	if preferred := group.PreferredVersion.Version; preferred != "" {
		s.Offer(GroupVersion{Group: group.Name, Version: preferred})
	}
	for _, version := range group.Versions {
		s.Offer(GroupVersion{Group: group.Name, Version: version.Version})
	}
}

// AddResources adds one group version from legacy discovery. Subresources stay with
// their parent, even those that answer with a kind of another group.
func (s Surface) AddResources(list *metav1.APIResourceList) {
	gv := ParseGroupVersion(list.GroupVersion)
	s.Offer(gv)
	subresources := map[string][]string{}
	for _, entry := range list.APIResources {
		if parent, sub, ok := strings.Cut(entry.Name, "/"); ok {
			subresources[parent] = append(subresources[parent], sub)
		}
	}
	for _, entry := range list.APIResources {
		if !strings.Contains(entry.Name, "/") {
			s.serve(Version{Name: gv.Version, Served: true, Subresources: subresources[entry.Name]}, Resource{
				Group: gv.Group, Name: entry.Name,
				Kind:       entry.Kind,
				Singular:   entry.SingularName,
				ShortNames: entry.ShortNames,
				Namespaced: entry.Namespaced,
				Verbs:      entry.Verbs,
			})
		}
	}
}

// Offer puts a version last in its group's order, unless it is there already.
func (s Surface) Offer(gv GroupVersion) {
	group := s.Groups[gv.Group]
	group.Name = gv.Group
	if !slices.Contains(group.Versions, gv.Version) {
		group.Versions = append(slices.Clip(group.Versions), gv.Version)
	}
	s.Groups[gv.Group] = group
}

// MarkUnavailable notes that a group version exists and could not be read.
func (s Surface) MarkUnavailable(gv GroupVersion) {
	s.Offer(gv)
	group := s.Groups[gv.Group]
	if !slices.Contains(group.Unavailable, gv.Version) {
		group.Unavailable = append(slices.Clip(group.Unavailable), gv.Version)
		slices.SortFunc(group.Unavailable, CompareVersions)
	}
	s.Groups[gv.Group] = group
}

// Withdraw takes a version out of its group's order, and drops a group with none left.
func (s Surface) Withdraw(gv GroupVersion) {
	without := func(versions []string) []string {
		kept := slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return version == gv.Version })
		return append([]string(nil), kept...) // nil if empty, as after a round trip through the store
	}
	group := s.Groups[gv.Group]
	group.Versions, group.Unavailable, group.Unseen = without(group.Versions), without(group.Unavailable), without(group.Unseen)
	s.Groups[gv.Group] = group
	if len(group.Versions) == 0 {
		delete(s.Groups, gv.Group)
	}
}

// serve adds one version of a resource. Names and verbs are those of the most
// stable version, so that the order of the documents does not matter.
func (s Surface) serve(version Version, resource Resource) {
	known := s.Resources[resource.ResourceID]
	if known.Lists(version.Name) {
		return
	}
	resource.Verbs = slices.Sorted(slices.Values(resource.Verbs))
	if known != nil {
		if CompareVersions(known.Versions[0].Name, version.Name) < 0 {
			resource = *known
		}
		resource.Versions = known.Versions
	}
	version.Subresources = slices.Sorted(slices.Values(version.Subresources))
	resource.Versions = append(slices.Clip(resource.Versions), version)
	resource.sortVersions()
	s.Resources[resource.ResourceID] = &resource
}
