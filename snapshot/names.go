package snapshot

import (
	"slices"
	"strings"
)

// Answers reports whether kubectl would take name for this resource: its plural, singular,
// short name or kind, in any letter case, alone or followed by a group or by version.group.
func (r *Resource) Answers(name string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	named := name != "" && (name == r.Name || name == r.Singular || name == strings.ToLower(r.Kind) || slices.Contains(r.ShortNames, name))
	if !named || !qualified {
		return named
	}
	if version, rest, _ := strings.Cut(group, "."); r.Lists(version) {
		group = rest
	}
	// kubectl completes a group from its first labels: "ingresses.networking".
	return group == r.Group || group != "" && strings.HasPrefix(r.Group, group+".")
}
