package app

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/usage"
)

// Role is a ClusterRole.
type Role struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Rules []RoleRule `json:"rules"`
}

// RoleRule is one rule of a ClusterRole.
type RoleRule struct {
	APIGroups       []string `json:"apiGroups,omitempty"`
	Resources       []string `json:"resources,omitempty"`
	NonResourceURLs []string `json:"nonResourceURLs,omitempty"`
	Verbs           []string `json:"verbs"`
}

// LeastRole grants what a scan of this surface reads, and no more. RBAC cannot
// say "all but Secrets", so it names each resource.
func LeastRole(surface snapshot.Surface, helm bool) Role {
	var options usage.Options
	if !helm {
		options.Skip = []snapshot.Source{snapshot.SourceHelm}
	}
	rights := usage.Rights(surface, options)
	listedOnly := slices.DeleteFunc(rights.List, func(id snapshot.ResourceID) bool { return slices.Contains(rights.Watch, id) })

	role := Role{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole"}
	role.Metadata.Name = "recorder"
	role.Rules = slices.Concat(
		[]RoleRule{{NonResourceURLs: slices.Compact(slices.Sorted(slices.Values(rights.Paths))), Verbs: []string{"get"}}},
		rulesByGroup(rights.Watch, "list", "watch"),
		rulesByGroup(listedOnly, "list"),
	)
	return role
}

func rulesByGroup(resources []snapshot.ResourceID, verbs ...string) []RoleRule {
	var rules []RoleRule
	slices.SortFunc(resources, snapshot.ResourceID.Compare)
	for _, id := range slices.Compact(resources) {
		if len(rules) == 0 || rules[len(rules)-1].APIGroups[0] != id.Group {
			rules = append(rules, RoleRule{APIGroups: []string{id.Group}, Verbs: verbs})
		}
		last := &rules[len(rules)-1]
		last.Resources = append(last.Resources, id.Name)
	}
	return rules
}
