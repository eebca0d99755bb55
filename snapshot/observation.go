package snapshot

import (
	"slices"
	"time"
)

// Observation is one look at a surface.
type Observation struct {
	Cluster Cluster
	Time    time.Time
	Label   string
	Surface Surface
	// Schemas holds at least the schemas that the previous observation lacked.
	Schemas Schemas
	// Unread says, in words, which parts could not be read. They are unknown, never removed.
	Unread []string
}

// Cluster identifies what a history is about. The zero Cluster is that of a
// history with no observation yet.
type Cluster struct {
	// UID is that of the kube-system namespace, if it may be read.
	UID    string `json:"uid,omitempty"`
	Server string `json:"server,omitempty"`
	Name   string `json:"name,omitempty"`
	// Files is set for surfaces read from files.
	Files bool `json:"files,omitempty"`
}

// Same reports whether two observations can share a history. Addresses change
// and are reused, so they decide only when a UID is missing.
func (c Cluster) Same(other Cluster) bool {
	if c.UID != "" && other.UID != "" {
		return c.UID == other.UID
	}
	return c.Files == other.Files && c.Server == other.Server
}

func (c Cluster) String() string {
	if c.Files {
		return "files"
	}
	return "cluster " + c.Name + " at " + c.Server
}

// CarryOver fills the unavailable versions of s with what the previous surface
// held there, so that an outage is not taken for a removal.
func (s Surface) CarryOver(previous Surface) {
	for name, group := range s.Groups {
		if len(group.Unavailable) == 0 {
			continue
		}
		before := previous.Groups[name]
		group.Unseen = nil
		for _, version := range group.Unavailable {
			if len(previous.Groups) == 0 || slices.Contains(before.Unseen, version) {
				group.Unseen = append(group.Unseen, version)
			}
			for id, resource := range previous.Resources {
				if id.Group == name && resource.CRD == nil && resource.Lists(version) {
					bare := *resource
					bare.Versions = nil
					s.serve(resource.Version(version), bare)
				}
			}
		}
		// A version that discovery left out was offered last, which says nothing of its rank.
		if sameSet(group.Versions, before.Versions) {
			group.Versions = before.Versions
		}
		s.Groups[name] = group
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
