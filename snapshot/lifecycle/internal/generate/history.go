package main

import (
	"cmp"

	"recorder/snapshot"
)

// betasOffFrom is the release from which new beta APIs are off by default (KEP-3136).
const betasOffFrom snapshot.Minor = 24

// life is a kind across all the releases that hold its type.
type life struct {
	kind
	first, last snapshot.Minor
	byDefault   bool
	successor   snapshot.ResourceID
}

type history map[snapshot.API]*life

// add takes the releases oldest first, so that the newest declaration stands.
func (h history) add(release snapshot.Minor, kinds []kind) {
	for _, declared := range kinds {
		known := cmp.Or(h[declared.api], &life{first: release})
		known.kind, known.last = declared, release
		h[declared.api] = known
	}
}

// settle turns declarations into what was served. A type cannot be served by a release
// that lacks it, whatever it declares: alphas often go early, and types copied to a new
// version keep the dates of the old one.
func (h history) settle(newest snapshot.Minor) {
	for api, l := range h {
		if l.first > oldest || l.introduced == 0 || l.introduced > oldest {
			l.introduced = l.first
		}
		if l.last < newest && (l.removed == 0 || l.removed > l.last) {
			l.remove(l.last + 1)
		}
		stability := snapshot.StabilityOf(api.Version)
		l.byDefault = stability == snapshot.Stable || stability == snapshot.Beta && l.introduced < betasOffFrom
	}
	for _, l := range h {
		l.successor = h.successorOf(l)
	}
}

// successorOf finds the other group that serves a kind once this version is gone.
// Only the kinds of extensions ever moved; Event is in two groups for good.
func (h history) successorOf(old *life) snapshot.ResourceID {
	if old.api.Group == "extensions" {
		for api, l := range h {
			if l.name == old.name && api.Group != old.api.Group {
				return api.ResourceID()
			}
		}
	}
	return snapshot.ResourceID{}
}

// remove ends a life, and with it a deprecation that was planned for later.
func (l *life) remove(release snapshot.Minor) {
	l.removed = release
	if l.deprecated >= release {
		l.deprecated = 0
	}
}
