package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

const (
	// MaxAge is how old an observation, a scan or the newest audit event may be.
	MaxAge = 24 * time.Hour
	// leastAudit is long enough to have seen weekly jobs.
	leastAudit = 7 * 24 * time.Hour
)

// Cover says how far a history and its evidence can be trusted at the end of the window.
func Cover(timeline snapshot.Timeline, evidence *snapshot.Evidence, skip []snapshot.Source, namespaces []string) []snapshot.Coverage {
	all := []snapshot.Coverage{coverDiscovery(timeline, evidence.Window), coverAudit(evidence)}
	for _, source := range []snapshot.Source{snapshot.SourceObjects, snapshot.SourceHelm, snapshot.SourceMetrics} {
		all = append(all, coverScan(source, evidence.Scan, namespaces))
	}
	for i := range all {
		coverage := &all[i]
		switch age := evidence.Window.To.Sub(coverage.To); {
		case slices.Contains(skip, coverage.Source):
			*coverage = snapshot.Coverage{Source: coverage.Source, State: snapshot.Skipped, Detail: "skipped with --skip"}
		case coverage.State == snapshot.Complete && age > MaxAge:
			coverage.State = snapshot.Stale
			coverage.Detail = fmt.Sprintf("%s old; %s", snapshot.Span(age), advice(coverage.Source))
		}
	}
	return all
}

func advice(source snapshot.Source) string {
	switch source {
	case snapshot.SourceAudit:
		return "feed recent audit logs to `recorder ingest`, or pass --skip audit"
	case snapshot.SourceDiscovery:
		return "run `recorder snapshot`, or pass --live"
	}
	return "run `recorder snapshot`, or pass --live or --skip " + string(source)
}

func missing(source snapshot.Source) snapshot.Coverage {
	return snapshot.Coverage{Source: source, State: snapshot.Missing, Detail: "not recorded; " + advice(source)}
}

func coverDiscovery(timeline snapshot.Timeline, window snapshot.Period) snapshot.Coverage {
	if len(timeline.Moments) == 0 {
		return missing(snapshot.SourceDiscovery)
	}
	coverage := snapshot.Coverage{
		Source: snapshot.SourceDiscovery, State: snapshot.Complete, From: timeline.Moments[0].Time, To: timeline.LastSeen,
		Detail: "every group and CRD",
	}
	if gaps := timeline.Gaps.Since(window.From); len(gaps) > 0 {
		coverage.Detail += fmt.Sprintf("; %s of %s in all", snapshot.Count(len(gaps), "gap"), snapshot.Span(gaps.Duration()))
	}
	if unread := timeline.Newest().Unread; len(unread) > 0 {
		coverage.State, coverage.Unread = snapshot.Partial, unread
		coverage.Detail = "mend what could not be read and look again, or pass --skip discovery"
	}
	return coverage
}

func coverAudit(evidence *snapshot.Evidence) snapshot.Coverage {
	if evidence.Tally == nil || len(evidence.Tally.Coverage.Logged) == 0 {
		return missing(snapshot.SourceAudit)
	}
	window, audit := evidence.Window, evidence.Tally.Coverage
	logged, reads := audit.Logged.Since(window.From), audit.Reads.Since(window.From)
	span := cmp.Or(logged.Span(), audit.Logged.Span())
	coverage := snapshot.Coverage{Source: snapshot.SourceAudit, State: snapshot.Partial, From: span.From, To: span.To}
	// The time since the newest event is judged by MaxAge, so as much before the window may make up for it.
	start := window.From.Add(-min(max(window.To.Sub(span.To), 0), MaxAge))
	need := min(leastAudit, window.To.Sub(window.From))
	suffices := func(periods snapshot.Periods) bool { return periods.Since(start).Duration() >= need-need/100 }
	switch {
	case len(logged) == 0:
		coverage.State, coverage.Detail = snapshot.Stale, "ends before the window; "+advice(snapshot.SourceAudit)
	case len(audit.Damaged.Since(window.From)) > 0:
		coverage.Detail = "a log had more than a trace of broken lines; ingest a whole copy of it, or pass --skip audit"
	case len(reads) == 0 || suffices(audit.Logged) && !suffices(audit.Reads):
		coverage.Detail = "holds writes only, so readers are unseen; log get, list and watch too, or pass --skip audit"
	case !suffices(audit.Reads):
		coverage.Detail = fmt.Sprintf("spans %s of the %s needed; ingest older logs, shorten --since, or pass --skip audit",
			snapshot.Span(reads.Duration()), snapshot.Span(need))
	default:
		coverage.State, coverage.Detail = snapshot.Complete, snapshot.Span(reads.Duration())+" of reads and writes"
	}
	return coverage
}

func coverScan(source snapshot.Source, scan snapshot.Scan, namespaces []string) snapshot.Coverage {
	i := slices.IndexFunc(scan.Coverage, func(c snapshot.Coverage) bool { return c.Source == source })
	if i < 0 {
		return missing(source)
	}
	coverage := scan.Coverage[i]
	if len(scan.Scope) == 0 || source == snapshot.SourceMetrics || coverage.State == snapshot.Skipped {
		return coverage
	}
	coverage.Detail = "namespace " + strings.Join(scan.Scope, ", ") + " only: " + coverage.Detail
	unscanned := func(namespace string) bool { return !slices.Contains(scan.Scope, namespace) }
	if coverage.State == snapshot.Complete && (len(namespaces) == 0 || slices.ContainsFunc(namespaces, unscanned)) {
		coverage.State = snapshot.Partial
		coverage.Detail += "; scan the whole cluster, or narrow the report with --namespace"
	}
	return coverage
}

// coverScope names the namespaces asked for that neither the cluster nor a manifest has:
// a misspelt one has no findings, and would pass for ready.
func (a *assessment) coverScope() []snapshot.Coverage {
	scan := &a.Evidence.Scan
	if len(scan.Namespaces) == 0 || len(scan.Scope) > 0 {
		return nil
	}
	unknown := slices.DeleteFunc(slices.Clone(a.Policy.Namespaces), func(name string) bool {
		return slices.ContainsFunc(scan.Namespaces, func(n snapshot.Namespace) bool { return n.Name == name }) ||
			slices.ContainsFunc(a.Evidence.Manifests, func(m snapshot.Manifest) bool { return m.Namespace == name })
	})
	if len(unknown) == 0 {
		return nil
	}
	return []snapshot.Coverage{{Source: "scope", State: snapshot.Partial,
		Detail: "the scan found no namespace " + strings.Join(unknown, ", ") + "; check --namespace, or take a newer snapshot"}}
}

// cover says what is not known of the target itself.
func (t Target) cover(now snapshot.Surface) []snapshot.Coverage {
	var gaps []snapshot.Coverage
	if t.Release > lifecycle.Newest && (t.Like == nil || t.Like.Release.Minor != t.Release) {
		gaps = append(gaps, snapshot.Coverage{Source: "lifecycle", State: snapshot.Partial, Detail: fmt.Sprintf(
			"this recorder knows Kubernetes up to %s, and only plans beyond; use a newer recorder, or --like with a cluster on %s", lifecycle.Newest, t.Release)})
	}
	if t.Like == nil {
		return gaps
	}
	unknown := snapshot.Coverage{Source: "like", State: snapshot.Partial, Unread: slices.Clone(t.LikeUnread),
		Detail: "record " + t.LikeName + " again, with every API up and the right to list CRDs"}
	// Discovery alone cannot tell a version that is dropped from one that is switched off.
	for _, resource := range now.Sorted() {
		if other := t.Like.Resources[resource.ResourceID]; resource.CRD != nil && other != nil && other.CRD == nil {
			unknown.Unread = append(unknown.Unread, resource.String()+": its CRD was not read there")
		}
	}
	if len(unknown.Unread) > 0 {
		gaps = append(gaps, unknown)
	}
	return gaps
}
