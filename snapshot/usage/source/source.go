// Package source says what a source of evidence is, and helps one to write its record.
package source

import (
	"context"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// Source is one place that facts come from. Each function may be nil.
type Source struct {
	Name snapshot.Source
	// PartOf, if set, is another source with which this one is skipped.
	PartOf snapshot.Source
	// Rights are those that reading it needs.
	Rights func(Request) Rights
	// Read asks the cluster, as a part of a scan. Whatever fails is named in the record.
	Read func(context.Context, Request) snapshot.Record
	// Cover says how far the evidence goes. Without it, a source that is read is covered as its record says.
	Cover func(*snapshot.Evidence) snapshot.Coverage
}

// Request is what one scan asks of every source.
type Request struct {
	// Client is nil when only rights are asked for.
	Client  *cluster.Client
	Surface snapshot.Surface
	// Metrics reads an API server's, once for all the sources of a scan.
	Metrics func() (cluster.Metrics, error)
	// Namespaces is empty for the whole cluster.
	Namespaces []string
	// Groups, if set, are the only API groups whose objects can matter.
	Groups []string
	// Secrets is set if Secrets may be listed.
	Secrets bool
	// Progress, if set, is told how many of the resources have been listed.
	Progress func(done, total int)
}

// EachNamespace lists the namespaces to ask for one by one: a single empty name for the whole cluster.
func (r Request) EachNamespace() []string {
	if len(r.Namespaces) == 0 {
		return []string{""}
	}
	return r.Namespaces
}

// Rights are what a role must grant. All of them are reads.
type Rights struct {
	// Paths are not resources, such as /metrics.
	Paths []string
	List  []snapshot.ResourceID
	// Watch are listed and watched.
	Watch []snapshot.ResourceID
}
