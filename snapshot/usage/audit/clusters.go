package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxClusters bounds how many are remembered for an error message.
const maxClusters = 50

// MixedError refuses logs that come from more than one cluster.
type MixedError struct {
	// Clusters are names that Options.Cluster accepts.
	Clusters []string
}

func (e *MixedError) Error() string {
	return fmt.Sprintf("the logs come from more than one cluster: %q; choose one with --from-cluster", e.Clusters)
}

// clusters decides which events belong to the wanted cluster. Those that name none always do.
type clusters struct {
	wanted         string
	chosen, others map[string]bool
	// Neighbouring events nearly always share their cluster.
	last       string
	lastChosen bool
}

func (c *clusters) admit(spelling []byte) bool {
	if len(spelling) == 0 {
		return true
	}
	if string(spelling) != c.last {
		c.last = string(spelling)
		name := clusterName(clean(string(bounded(spelling))))
		c.lastChosen = c.wanted == "" || strings.HasSuffix("/"+name, "/"+clusterName(c.wanted))
		if c.lastChosen {
			c.chosen = remember(c.chosen, name)
		} else {
			c.others = remember(c.others, name)
		}
	}
	return c.lastChosen
}

func remember(names map[string]bool, name string) map[string]bool {
	if names == nil {
		names = map[string]bool{}
	}
	if len(names) < maxClusters {
		names[name] = true
	}
	return names
}

// check returns an error unless the admitted events are of one cluster.
func (c *clusters) check() error {
	switch {
	case len(c.chosen) > 1:
		return &MixedError{Clusters: slices.Sorted(maps.Keys(c.chosen))}
	case len(c.chosen) == 0 && len(c.others) > 0:
		return fmt.Errorf("no audit event is from cluster %q; give --from-cluster one of %q", c.wanted, slices.Sorted(maps.Keys(c.others)))
	}
	return nil
}

// clusterName shortens a provider's spelling to ACCOUNT/NAME (EKS), PROJECT/LOCATION/NAME (GKE)
// or SUBSCRIPTION/GROUP/NAME (AKS, which spells the same ID in either letter case).
func clusterName(spelling string) string {
	name := strings.ToLower(spelling)
	if account, group, found := strings.Cut(name, "/aws/eks/"); found {
		name = strings.Trim(account, "/:") + "/" + strings.TrimSuffix(group, "/cluster")
	}
	name = strings.TrimPrefix(name, "/subscriptions")
	name = strings.Replace(name, "/resourcegroups/", "/", 1)
	name = strings.Replace(name, "/providers/microsoft.containerservice/managedclusters/", "/", 1)
	return strings.Trim(name, "/")
}
