package app

import (
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/metrics"
	"recorder/snapshot/usage/objects"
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
	role := Role{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole"}
	role.Metadata.Name = "recorder"
	role.Rules = []RoleRule{{NonResourceURLs: []string{"/api", "/api/*", "/apis", "/apis/*", "/metrics", "/readyz", "/version"}, Verbs: []string{"get"}}}
	watched := []snapshot.ResourceID{cluster.CRDs.ResourceID(), cluster.APIServices.ResourceID()}
	for _, id := range watched {
		role.Rules = append(role.Rules, RoleRule{APIGroups: []string{id.Group}, Resources: []string{id.Name}, Verbs: []string{"list", "watch"}})
	}
	var listed []snapshot.ResourceID
	for _, resource := range objects.Scanned(surface, helm) {
		listed = append(listed, resource.ResourceID)
	}
	if surface.Serves(metrics.RequestCounts) {
		listed = append(listed, metrics.RequestCounts.ResourceID())
	}
	slices.SortFunc(listed, snapshot.ResourceID.Compare)
	for _, id := range slices.Compact(listed) {
		last := &role.Rules[len(role.Rules)-1]
		switch {
		case slices.Contains(watched, id):
		case last.APIGroups[0] == id.Group && len(last.Verbs) == 1:
			last.Resources = append(last.Resources, id.Name)
		default:
			role.Rules = append(role.Rules, RoleRule{APIGroups: []string{id.Group}, Resources: []string{id.Name}, Verbs: []string{"list"}})
		}
	}
	return role
}
