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
	return fmt.Sprintf("the logs come from more than one cluster: %q", e.Clusters)
}

// UnknownClusterError says that the chosen cluster is none of those in the logs.
type UnknownClusterError struct {
	Chosen   string
	Clusters []string
}

func (e *UnknownClusterError) Error() string {
	return fmt.Sprintf("no audit event is from cluster %q, only from %q", e.Chosen, e.Clusters)
}

// clusters decides which events belong to the wanted cluster. Those that name none always do.
type clusters struct {
	wanted         string
	chosen, others map[string]bool
	// Neighbouring events nearly always share their cluster.
	last       string
	lastChosen bool
}

func (c *clusters) admit(spelling string) bool {
	if spelling == "" {
		return true
	}
	if spelling != c.last {
		c.last = strings.Clone(spelling)
		name := clusterName(clean(c.last))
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

// only returns the cluster of the admitted events, which is empty if they name none.
func (c *clusters) only() (string, error) {
	switch names := slices.Sorted(maps.Keys(c.chosen)); len(names) {
	case 0:
		return "", nil
	case 1:
		return names[0], nil
	default:
		return "", &MixedError{Clusters: names}
	}
}

// unknown returns an error if the events name clusters, and never the wanted one.
func (c *clusters) unknown() error {
	if len(c.chosen) == 0 && len(c.others) > 0 {
		return &UnknownClusterError{Chosen: c.wanted, Clusters: slices.Sorted(maps.Keys(c.others))}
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
