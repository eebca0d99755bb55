package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"recorder/cmd/recorder/internal/advice"
	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/counters"
	"recorder/snapshot/usage/counters/prometheus"
	"recorder/snapshot/usage/suspects"
	"recorder/store"
)

// addCounts adds what a Prometheus has, and then the live samples, which go on from where it ends.
// It returns how reading the Prometheus went, if there is one.
func (l *loaded) addCounts(ctx context.Context, q Question, from *prometheus.Client) (reading []snapshot.Coverage) {
	counts := cmp.Or(l.Evidence.Counts, &snapshot.Counts{})
	l.Evidence.Counts = counts
	if from != nil {
		query := prometheus.Query{Period: l.Evidence.Window, Only: l.resourcesAtStake(q), Lives: slices.Clone(counts.Coverage.Lives)}
		for _, round := range l.Evidence.Scan.Rounds {
			for _, sample := range round.Samples {
				query.Lives = append(query.Lives, snapshot.Period{From: sample.Started, To: sample.Time})
			}
		}
		scraped, err := from.Read(ctx, query)
		counts.Merge(scraped)
		reading = []snapshot.Coverage{readingOf(from, scraped, err)}
	}
	for _, round := range l.Evidence.Scan.Rounds {
		counts.Add(round)
	}
	return reading
}

// resourcesAtStake lists the resources of which a version goes or is deprecated, and those that succeed them.
func (l *loaded) resourcesAtStake(q Question) []snapshot.ResourceID {
	target := l.Target
	if !q.HasTarget() && l.Now.Release.Minor != 0 {
		target.Release = l.Now.Release.Minor + 1
	}
	upgrade := diff.Upgrade{Now: l.Now, Future: target.Future(l.Now)}
	atStake := []snapshot.ResourceID{}
	for _, resource := range l.Now.Sorted() {
		// Helm deletes a CRD that its new chart lacks, which only the rules work out.
		mayBeDeleted := resource.CRD != nil && len(target.Chart) > 0 && l.isInARelease(resource.ResourceID) &&
			upgrade.Future.Resources[resource.ResourceID] == resource
		if mayBeDeleted || slices.ContainsFunc(resource.Served(), func(version string) bool {
			return upgrade.Standing(resource.At(version)).Breaks()
		}) {
			atStake = append(atStake, resource.ResourceID)
			if successor := diff.Successor(l.Now, upgrade.Future, resource.ResourceID); successor != nil {
				atStake = append(atStake, successor.ResourceID)
			}
		}
	}
	return atStake
}

func (l *loaded) isInARelease(crd snapshot.ResourceID) bool {
	name := crd.String()
	return slices.ContainsFunc(l.Evidence.Scan.Releases, func(release snapshot.HelmRelease) bool {
		return slices.ContainsFunc(release.Manifests, func(manifest snapshot.Manifest) bool { return manifest.Name == name })
	})
}

// readingOf is a gap that nothing skips: whoever names a Prometheus counts on it.
func readingOf(from *prometheus.Client, scraped *snapshot.Counts, err error) snapshot.Coverage {
	span := scraped.Coverage.Seen(1).Span()
	reading := snapshot.Coverage{Source: snapshot.SourcePrometheus, State: snapshot.Complete, From: span.From, To: span.To}
	reading.Detail = fmt.Sprintf("%s of samples from %s", snapshot.Span(scraped.Coverage.Seen(1).Duration()), from)
	if err != nil {
		reading.State, reading.Detail = snapshot.Partial, err.Error()
	}
	if problem, is := errors.AsType[*prometheus.Error](err); is {
		reading.Remedy = problem.Remedy
	}
	return reading
}

// addSuspects reads roles only if some finding is about calls that name no caller.
func addSuspects(ctx context.Context, sources Sources, surface snapshot.Surface, findings []readiness.Finding) {
	var wanting []*readiness.Finding
	var calls []suspects.Calls
	for i := range findings {
		if finding := &findings[i]; finding.Counted != nil && finding.Severity != readiness.Info {
			resource := snapshot.ResourceID{Group: snapshot.ParseGroupVersion(finding.API).Group, Name: finding.Resource}
			wanting, calls = append(wanting, finding), append(calls, suspects.Calls{Resource: resource, Verbs: finding.Counted.Verbs})
		}
	}
	client := cmp.Or(sources.Live, sources.Suspects)
	if client == nil || len(wanting) == 0 {
		return
	}
	found, err := suspects.Find(ctx, client, surface, calls)
	for i, finding := range wanting {
		finding.AddSuspects(found[i], err)
	}
}

// Sample records the request counters of a cluster's API servers, and returns how many those are.
func (h History) Sample(ctx context.Context, client *cluster.Client, surface snapshot.Surface) (servers int, err error) {
	round, err := counters.Sample(ctx, client, surface)
	if err != nil {
		return 0, fmt.Errorf("cannot sample the request counters: %w", err)
	}
	return round.Servers, h.Update(ctx, func(writer *store.Writer) error { return writer.AddRound(round) })
}

// Scraped is what one reading of a Prometheus added to the history.
type Scraped struct {
	Address string `json:"address"`
	snapshot.Period
	// Servers is the most API servers that it had at one time.
	Servers int `json:"servers"`
	APIs    int `json:"apis"`
	// Coverage is that of all the counters in the history.
	Coverage snapshot.Coverage `json:"coverage"`
}

// readPrometheus reads the request counters of every resource: of the whole window, or with onlyNew
// from the day on which the history's end. It stores nothing.
func (h History) readPrometheus(ctx context.Context, from *prometheus.Client, onlyNew bool) (*snapshot.Counts, error) {
	var known snapshot.CountsCoverage
	if err := h.readIfAny(ctx, func(p *past) (err error) {
		known, err = p.CountsCoverage()
		return err
	}); err != nil {
		return nil, err
	}
	window := h.window()
	if onlyNew && len(known.Scraped) > 0 {
		// A day's count is replaced by a higher one, so a day is read from its start.
		day := snapshot.Midnight(snapshot.DayNumber(known.Scraped[0].Span().To.Add(-snapshot.CoarsestStep)))
		window.From = slices.MaxFunc([]time.Time{window.From, day}, time.Time.Compare)
	}
	return from.Read(ctx, prometheus.Query{Period: window, Lives: known.Lives})
}

func (h History) window() snapshot.Period {
	now := h.Now().UTC()
	return snapshot.Period{From: now.Add(-cmp.Or(h.Window, DefaultWindow)), To: now}
}

// addScraped stores what readPrometheus gave.
func (h History) addScraped(writer *store.Writer, from *prometheus.Client, counts *snapshot.Counts) (*Scraped, error) {
	if err := writer.MergeCounts(counts, h.Now()); err != nil {
		return nil, err
	}
	known, err := writer.CountsCoverage()
	coverage := countersCoverage(&snapshot.Evidence{Window: h.window(), Counts: &snapshot.Counts{Coverage: known}})
	return &Scraped{
		Address: from.String(), Period: counts.Coverage.Seen(1).Span(), Servers: len(counts.Coverage.Scraped),
		APIs: len(counts.ByAPI(time.Time{})), Coverage: coverage,
	}, err
}

func countersCoverage(evidence *snapshot.Evidence) snapshot.Coverage {
	coverage := counters.Cover(evidence)
	coverage.Source = snapshot.SourceCounters
	return advice.Coverage([]snapshot.Coverage{coverage})[0]
}

// Scrape records what a Prometheus has of the request counters. After an error nothing of it is there.
func (h History) Scrape(ctx context.Context, from *prometheus.Client, onlyNew bool) (scraped *Scraped, err error) {
	if err := h.Writable(); err != nil {
		return nil, err
	}
	counts, err := h.readPrometheus(ctx, from, onlyNew)
	if err != nil {
		return nil, err
	}
	err = h.Update(ctx, func(writer *store.Writer) (err error) {
		scraped, err = h.addScraped(writer, from, counts)
		return err
	})
	return scraped, err
}
