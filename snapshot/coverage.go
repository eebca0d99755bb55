package snapshot

import (
	"slices"
	"time"
)

// Source is a place that facts come from.
type Source string

// The sources of evidence, and discovery, which gives the surface.
const (
	SourceDiscovery Source = "discovery"
	SourceAudit     Source = "audit"
	SourceObjects   Source = "objects"
	SourceHelm      Source = "helm"
	SourceMetrics   Source = "metrics"
	SourceCounters  Source = "counters"
	// SourcePrometheus says how one reading of a Prometheus went. What it showed counts for SourceCounters.
	SourcePrometheus Source = "prometheus"
	SourceManifests  Source = "manifests"
	SourceContents   Source = "contents"
)

// State says how much of a source was read.
type State string

// Only Complete and Skipped allow a verdict of ready.
const (
	Complete  State = "complete"
	Skipped   State = "skipped"
	Partial   State = "partial"
	Stale     State = "stale"
	Forbidden State = "forbidden"
	Missing   State = "missing"
)

// Coverage is what is known of one source. A lack of evidence means nothing without it.
type Coverage struct {
	Source Source    `json:"source"`
	State  State     `json:"state"`
	From   time.Time `json:"from,omitzero"`
	To     time.Time `json:"to,omitzero"`
	// Detail says what was read, or what was not.
	Detail string `json:"detail"`
	// Remedy is what would close the gap, if there is one.
	Remedy Remedy `json:"remedy,omitempty"`
	// Unread names each thing that could not be read, with the reason.
	Unread []string `json:"unread,omitempty"`
}

// MaxAge is how old an observation, a scan or the newest audit event may be.
const MaxAge = 24 * time.Hour

// NotRecorded is the coverage of a source that has never been read.
func NotRecorded(source Source) Coverage {
	return Coverage{Source: source, State: Missing, Detail: "not recorded", Remedy: ReadAgain}
}

// Sufficient reports whether the source was read in full or left out on purpose.
func (c Coverage) Sufficient() bool { return c.State == Complete || c.State == Skipped }

// Sufficient reports whether each of the sources is.
func Sufficient(sources []Coverage) bool {
	return !slices.ContainsFunc(sources, func(c Coverage) bool { return !c.Sufficient() })
}
