package snapshot

import (
	"fmt"
	"slices"
	"time"
)

// AuditCoverage is the time that audit logs account for.
type AuditCoverage struct {
	// Cluster is the provider's name for the cluster, if a log gave one.
	Cluster string `json:"cluster,omitempty"`
	// Logged is the time in which any log shows life, or for which a user has vouched.
	Logged Periods `json:"logged,omitempty"`
	// Reads is the part of it in which reads were logged too.
	Reads Periods `json:"reads,omitempty"`
	// Vouched is the part that a user has vouched for. The log of that time may be filtered.
	Vouched Periods `json:"vouched,omitempty"`
	// Missed is when events were sent and not received. It is a hole however short it is.
	Missed Periods `json:"missed,omitempty"`
	// Damaged is covered by logs with more than a trace of broken lines.
	Damaged Periods `json:"damaged,omitempty"`
}

// OtherLogsError refuses the logs of a second cluster, whose silence would pass for the first one's.
type OtherLogsError struct{ Known, Given string }

func (e *OtherLogsError) Error() string {
	return fmt.Sprintf("the logs are from cluster %q, and the earlier ones from %q", e.Given, e.Known)
}

// Admit returns an error unless the logs of a cluster may be merged in. Logs that name none always may.
func (c AuditCoverage) Admit(cluster string) error {
	if c.Cluster != "" && cluster != "" && cluster != c.Cluster {
		return &OtherLogsError{Known: c.Cluster, Given: cluster}
	}
	return nil
}

// Merge adds the coverage of further logs, which Admit must allow. An undamaged log mends
// the time that was missed, and each damaged period that it spans.
func (c *AuditCoverage) Merge(other AuditCoverage) {
	if c.Cluster == "" {
		c.Cluster = other.Cluster
	}
	if len(other.Damaged) == 0 {
		c.Damaged = slices.DeleteFunc(slices.Clone(c.Damaged), func(damaged Period) bool {
			return slices.ContainsFunc(other.Logged, func(p Period) bool { return p.Holds(damaged) })
		})
		c.Missed = c.Missed.Without(other.Logged...)
	}
	c.Logged = c.Logged.WithLife(other.Logged...)
	c.Reads = c.Reads.WithLife(other.Reads...)
	c.Vouched = c.Vouched.With(0, other.Vouched...)
	c.Missed = c.Missed.With(0, other.Missed...)
	c.Damaged = c.Damaged.With(0, other.Damaged...)
}

// Watched is the time in which any call would have been seen.
func (c AuditCoverage) Watched() Periods { return c.Reads.Without(c.Missed...) }

// Since returns a copy without the time before start.
func (c AuditCoverage) Since(start time.Time) AuditCoverage {
	return AuditCoverage{
		Cluster: c.Cluster, Logged: c.Logged.Since(start), Reads: c.Reads.Since(start),
		Vouched: c.Vouched.Since(start), Missed: c.Missed.Since(start), Damaged: c.Damaged.Since(start),
	}
}

// maxLives bounds the record of logs that are mostly holes.
const maxLives = 2000

// WithLife adds times in which an API server showed life, and bridges the silences that are
// no holes. Of more than 2,000 periods it keeps the newest, which only ever claims less.
func (ps Periods) WithLife(more ...Period) Periods {
	joined := ps.With(LongestSilence, more...)
	return joined[max(len(joined)-maxLives, 0):]
}
