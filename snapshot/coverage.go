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
	SourceManifests Source = "manifests"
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

// AuditCoverage is the time that audit logs account for.
type AuditCoverage struct {
	// Logged is covered by any log.
	Logged Periods `json:"logged,omitempty"`
	// Reads is covered by logs that hold reads too.
	Reads Periods `json:"reads,omitempty"`
	// Damaged is covered by logs with more than a trace of broken lines.
	Damaged Periods `json:"damaged,omitempty"`
}

// auditSlack is the longest silence between two logs that is taken for one unbroken log.
const auditSlack = time.Hour

// Merge adds the coverage of further logs. An undamaged log that spans a damaged period mends it.
func (c *AuditCoverage) Merge(other AuditCoverage) {
	if len(other.Damaged) == 0 {
		c.Damaged = slices.DeleteFunc(slices.Clone(c.Damaged), func(damaged Period) bool {
			return slices.ContainsFunc(other.Logged, func(p Period) bool { return p.Holds(damaged) })
		})
	}
	c.Logged = c.Logged.With(auditSlack, other.Logged...)
	c.Reads = c.Reads.With(auditSlack, other.Reads...)
	c.Damaged = c.Damaged.With(0, other.Damaged...)
}
