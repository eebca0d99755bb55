package app

import (
	"context"
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// Clients is who uses which API version.
type Clients struct {
	Document
	Cluster string    `json:"cluster"`
	Since   time.Time `json:"since"`
	// All is set if versions that are neither deprecated nor gone are listed too.
	All      bool                `json:"all"`
	Clients  []diff.Usage        `json:"clients"`
	Coverage []snapshot.Coverage `json:"coverage"`
}

// Clients lists the users of deprecated and unserved versions since a REF, or with all those of every version.
func (h History) Clients(ctx context.Context, resource, since string, all bool) (clients Clients, err error) {
	var evidence snapshot.Evidence
	var now snapshot.Surface
	err = h.read(ctx, func(p *past) error {
		start, err := p.start(since)
		if err != nil {
			return err
		}
		if evidence, err = p.evidence(start, p.whoOnly(nil)); err != nil {
			return err
		}
		clients = Clients{Document: NewDocument(), Cluster: p.name, Since: start, All: all, Coverage: clientCoverage(&evidence)}
		now, err = p.newest()
		return err
	})
	if err != nil {
		return clients, err
	}
	var selected selection
	if resource != "" {
		if selected, err = selectResources(resource, append(resourcesOf(evidence.Surfaces...), resourcesCalled(evidence.Tally)...)); err != nil {
			return clients, err
		}
	}
	clients.Clients = slices.DeleteFunc(diff.Usages(&evidence, now), func(usage diff.Usage) bool {
		return !selected.holds(usage.ResourceID()) || !all && (!usage.AtRisk() || usage.Role == diff.Recorder)
	})
	return clients, nil
}
