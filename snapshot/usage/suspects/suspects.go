// Package suspects finds the service accounts that may have made calls which name no caller.
package suspects

import (
	"cmp"
	"context"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// Calls are those to find suspects for.
type Calls struct {
	Resource snapshot.ResourceID
	Verbs    []string
}

// Listed are the resources that Find lists.
func Listed() []snapshot.ResourceID {
	listed := []snapshot.ResourceID{
		roles.ResourceID(), clusterRoles.ResourceID(), roleBindings.ResourceID(), clusterRoleBindings.ResourceID(),
	}
	for _, kind := range workloadKinds {
		listed = append(listed, kind.resource)
	}
	return listed
}

// Find gives the suspects for each of the calls, the likeliest first: those whose role names the resource,
// then its group, then a wildcard. After an error it gives what it could read.
func Find(ctx context.Context, client *cluster.Client, surface snapshot.Surface, all []Calls) ([][]snapshot.Suspect, error) {
	grants, err := readGrants(ctx, client)
	if err != nil {
		return make([][]snapshot.Suspect, len(all)), err
	}
	candidates := make([][]*candidate, len(all))
	var namespaces []string
	for i, calls := range all {
		candidates[i] = candidatesFor(calls, grants)
		for _, c := range candidates[i] {
			if c.match != byWildcard && c.Name != everyone {
				namespaces = append(namespaces, c.Namespace)
			}
		}
	}
	workloads, err := readWorkloads(ctx, client, surface, slices.Compact(slices.Sorted(slices.Values(namespaces))))
	suspects := make([][]snapshot.Suspect, len(all))
	for i := range all {
		suspects[i] = ranked(candidates[i], workloads)
	}
	return suspects, err
}

func ranked(candidates []*candidate, workloads map[snapshot.ObjectName][]snapshot.Workload) []snapshot.Suspect {
	for _, c := range candidates {
		c.Wildcard = c.match == byWildcard
		if !c.Wildcard {
			c.Workloads = workloads[c.ObjectName]
		}
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(
			cmp.Compare(b.match, a.match), cmp.Compare(len(b.Verbs), len(a.Verbs)),
			cmp.Compare(min(len(b.Workloads), 1), min(len(a.Workloads), 1)), a.Compare(b.ObjectName),
		)
	})
	suspects := make([]snapshot.Suspect, len(candidates))
	for i, c := range candidates {
		suspects[i] = c.Suspect
	}
	return suspects
}
