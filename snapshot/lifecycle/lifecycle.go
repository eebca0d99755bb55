// Package lifecycle knows when the built-in APIs of Kubernetes come and go, from
// 1.16 to [Newest], and so what a cluster will serve after an upgrade.
//
// The table is generated from every release of k8s.io/api, apiextensions-apiserver
// and kube-aggregator, since the newest no longer holds the removed types.
package lifecycle

import (
	"cmp"
	"iter"
	"slices"

	"recorder/snapshot"
)

//go:generate go run ./internal/generate table.go

// Entry is the life of one version of one built-in resource.
type Entry struct {
	snapshot.API
	Kind       string
	Namespaced bool
	// Introduced is the first release to serve the API, with 1.1 standing for 1.0 too and
	// 1.16 for an older API of unknown age. Removed is the first not to serve it,
	// and is only a plan if it lies after Newest. Zero means never.
	Introduced, Deprecated, Removed snapshot.Minor
	// ByDefault is set if the API is served without --runtime-config or a feature gate.
	ByDefault bool
	// Successor is where the kind lives on, if that is under another group or plural.
	Successor snapshot.ResourceID
}

// ServedAt reports whether the release can serve the API, by default or not.
func (e Entry) ServedAt(release snapshot.Minor) bool {
	return e.Introduced <= release && !e.removedAt(release)
}

// DeprecatedAt reports whether the API was deprecated in or before the release.
// It stays so after its removal.
func (e Entry) DeprecatedAt(release snapshot.Minor) bool {
	return e.Deprecated != 0 && e.Deprecated <= release
}

func (e Entry) removedAt(release snapshot.Minor) bool {
	return e.Removed != 0 && e.Removed <= release
}

// All yields every entry by group, then by plural, then most stable version first.
func All() iter.Seq[Entry] { return slices.Values(table[:]) }

// Of looks an API up by its plural.
func Of(api snapshot.API) (Entry, bool) {
	return find(api.Group, func(e *Entry) bool { return e.API == api })
}

// OfType looks an API up by its kind.
func OfType(t snapshot.Type) (Entry, bool) {
	return find(t.APIVersion.Group, func(e *Entry) bool { return e.Kind == t.Kind && e.Version == t.APIVersion.Version })
}

// Versions lists every version that a resource has ever had, most stable first.
func Versions(id snapshot.ResourceID) []Entry {
	var versions []Entry
	for _, entry := range inGroup(id.Group) {
		if entry.Resource == id.Name {
			versions = append(versions, entry)
		}
	}
	return versions
}

// HasGroup reports whether a group is, or once was, built in.
func HasGroup(group string) bool { return len(inGroup(group)) > 0 }

// IsBuiltIn reports whether a resource comes with Kubernetes, and not from a CRD or an aggregated API.
func IsBuiltIn(resource *snapshot.Resource) bool {
	return resource.CRD == nil && HasGroup(resource.Group)
}

func find(group string, matches func(*Entry) bool) (Entry, bool) {
	entries := inGroup(group)
	for i := range entries {
		if matches(&entries[i]) {
			return entries[i], true
		}
	}
	return Entry{}, false
}

// inGroup returns a part of the table itself, which must not reach a caller.
func inGroup(group string) []Entry {
	from, _ := slices.BinarySearchFunc(table[:], group, func(e Entry, group string) int { return cmp.Compare(e.Group, group) })
	to := from
	for to < len(table) && table[to].Group == group {
		to++
	}
	return table[from:to]
}
