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
	All     bool         `json:"all"`
	Clients []diff.Usage `json:"clients"`
	// Counted are the calls that the request counters show, which name no client.
	Counted  []diff.CountedUsage `json:"counted"`
	Coverage []snapshot.Coverage `json:"coverage"`
}

// Clients lists the users of deprecated and unserved versions since a REF, or with all those of every version.
func (h History) Clients(ctx context.Context, resource, since string, all bool) (Clients, error) {
	l := &loaded{}
	err := h.read(ctx, func(p *past) error {
		start, err := p.start(since)
		if err != nil {
			return err
		}
		l.Cluster = p.name
		l.Evidence, err = p.evidence(start, p.whoOnly())
		if err != nil {
			return err
		}
		l.Evidence.Counts, err = p.Counts(start)
		if err != nil {
			return err
		}
		l.Now, err = p.newest()
		return err
	})
	if err != nil {
		return Clients{}, err
	}
	return l.clients(resource, all)
}

// LiveClients is Clients with the writers of the cluster's objects as they are now. It adds the history if there is one.
func (h History) LiveClients(ctx context.Context, resource string, sources Sources, all bool) (Clients, error) {
	skip := slices.DeleteFunc(allButObjects(), func(source snapshot.Source) bool {
		return source == snapshot.SourceCounters || source == snapshot.SourceMetrics
	})
	l, err := h.load(ctx, Question{Skip: skip}, sources)
	if err != nil {
		return Clients{}, err
	}
	return l.clients(resource, all)
}

func (l *loaded) clients(resource string, all bool) (Clients, error) {
	evidence := &l.Evidence
	var selected selection
	if resource != "" {
		var err error
		selected, err = selectResources(resource, append(resourcesOf(evidence.Surfaces...), resourcesCalled(evidence.Tally)...))
		if err != nil {
			return Clients{}, err
		}
	}
	clients := Clients{Document: NewDocument(), Cluster: l.Cluster, Since: evidence.Window.From, All: all}
	clients.Coverage = clientCoverage(evidence)
	clients.Clients = slices.DeleteFunc(diff.Usages(evidence, l.Now), func(usage diff.Usage) bool {
		return !selected.holds(usage.ResourceID()) || !all && (!usage.AtRisk() || usage.Role == diff.Recorder)
	})
	// A version that is not offered first is one that clients should leave, deprecated or not.
	clients.Counted = slices.DeleteFunc(diff.CountedUsages(evidence, l.Now), func(usage diff.CountedUsage) bool {
		custom := l.Now.Resources[usage.ResourceID()] != nil && l.Now.Resources[usage.ResourceID()].CRD != nil
		left := usage.Status == diff.Deprecated || usage.Status == diff.NotServed || custom && !usage.OfferedFirst
		return !selected.holds(usage.ResourceID()) || !all && !left
	})
	if len(clients.Counted) > 0 {
		clients.Coverage = append(clients.Coverage, countersCoverage(evidence))
	}
	return clients, nil
}
