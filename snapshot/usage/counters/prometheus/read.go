package prometheus

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/counters"
)

const (
	// timeout is a little over Prometheus's own limit on a query.
	timeout = 150 * time.Second
	// mostSteps keeps a query under Prometheus's limit of 11,000 points in a series.
	mostSteps = 10_000
	// mostNamed bounds the resources that a query names, so that it fits a URL. More are read as all.
	mostNamed = 150
	// mostJoined bounds the resources that share one query. "or" costs a Prometheus more for each point than reading it does.
	mostJoined = 30
	// broadSpan bounds the time in one query for more resources than that. A month of them can outlast Prometheus's limit.
	broadSpan = 7 * 24 * time.Hour
)

// Query says what to read.
type Query struct {
	Period snapshot.Period
	// Only narrows it to some resources, unless it is nil. The time taken goes by the samples that they have.
	Only []snapshot.ResourceID
	// Lives are those of the cluster's API servers that are known from elsewhere, which the Prometheus should know too.
	Lives []snapshot.Period
}

// isBroad reports whether the resources are too many for one query. Nil stands for all.
func isBroad(only []snapshot.ResourceID) bool { return only == nil || len(only) > mostJoined }

// Read gives the calls of a period, and the time that the samples cover. With an *Error
// the counts hold whatever calls did come to light, and claim no time.
func (c *Client) Read(ctx context.Context, query Query) (*snapshot.Counts, error) {
	counts := &snapshot.Counts{}
	found, err := c.survey(ctx, query.Period)
	if err != nil {
		return counts, err
	}
	var queries errgroup.Group
	queries.SetLimit(4)
	var mutex sync.Mutex
	var values, presence model.Matrix
	ask := func(into *model.Matrix, expression string, steps v1.Range) {
		queries.Go(func() error {
			answer, err := c.query(ctx, expression, steps)
			mutex.Lock()
			defer mutex.Unlock()
			*into = append(*into, answer...)
			return err
		})
	}
	steps := stepsOver(query.Period)
	if isBroad(query.Only) {
		steps = split(steps, broadSpan)
	}
	for _, r := range steps {
		for _, expression := range c.valuesQueries(found, query.Only, r.Step) {
			ask(&values, expression, r)
		}
	}
	for _, r := range evenSteps(query.Period, snapshot.SlotLength) {
		ask(&presence, c.presenceQuery(found), r)
	}
	err = queries.Wait()

	servers := collect(found, steps, values, query.Period.To)
	if query.Only != nil {
		counts.Only = map[snapshot.ResourceID]bool{}
		for _, id := range query.Only {
			counts.Only[id] = true
		}
	}
	for _, server := range servers {
		server.addTo(counts)
	}
	if err == nil {
		err = c.checkServers(servers, query.Lives)
	}
	if err == nil {
		counts.Coverage.Scraped = scraped(presence, found, servers, query.Period)
	}
	return counts, err
}

func (c *Client) query(ctx context.Context, expression string, steps v1.Range) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	value, warnings, _, err := c.api.QueryRange(ctx, expression, steps)
	matrix, isMatrix := value.(model.Matrix)
	if err == nil && !isMatrix {
		err = &v1.Error{Type: v1.ErrBadResponse}
	}
	return matrix, c.explain(warnings, err)
}

// roleLabel marks the series of a query that count no calls.
const (
	roleLabel = "recorder_role"
	startRole = "start"
	pulseRole = "pulse"
)

// valuesQueries ask for the counters themselves. increase() would miss a series that is born at 1 and stays
// there, and a plain selector would miss one that came and went between two steps.
func (c *Client) valuesQueries(found survey, only []snapshot.ResourceID, step time.Duration) []string {
	last := func(selector string) string {
		return fmt.Sprintf("last_over_time(%s[%s])", selector, model.Duration(step))
	}
	inRole := func(role, expression string) string {
		return fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, expression, roleLabel, role)
	}
	parts := []string{
		inRole(startRole, "max by (job, instance) ("+last(c.series(cluster.StartMetric, found.ofJobs()))+")"),
		inRole(pulseRole, "sum by (job, instance) ("+last(c.series(counters.RequestsMetric, ofResources(found.pulse)))+")"),
	}
	if only != nil && len(only) == 0 {
		return []string{strings.Join(parts, " or ")}
	}
	wanted := `resource!=""`
	if only != nil && len(only) <= mostNamed {
		wanted = ofResources(only)
	}
	const watch = `verb="WATCH"`
	small := strings.Join(append(parts, last(c.series(counters.OldWatchesMetric, wanted, watch))), " or ")
	queries := []string{small, last(c.series(counters.WatchesMetric, wanted, watch)), last(c.series(counters.RequestsMetric, wanted))}
	if !isBroad(only) {
		return []string{strings.Join(queries, " or ")}
	}
	return queries
}

// presenceQuery gives 1 for a server that has samples, and 0 for a target of the same job that is down.
func (c *Client) presenceQuery(found survey) string {
	within := model.Duration(snapshot.SlotLength)
	return fmt.Sprintf("group by (job, instance) (last_over_time(%s[%s])) or max by (job, instance) (max_over_time(%s[%s])) == 0",
		c.series(counters.RequestsMetric, ofResources(found.pulse)), within, c.series("up", found.ofJobs()), within)
}

// stepsOver times old calls coarsely and recent ones finely: by the hour, in the last day by
// the slot, and in the last minutes finely enough to see a watch move.
func stepsOver(period snapshot.Period) []v1.Range {
	const day, finest = 24 * time.Hour, 15 * time.Second
	lastDay := period.To.Add(-day).Truncate(snapshot.CoarsestStep)
	lastMinutes := period.To.Add(-snapshot.LongestSilence).Truncate(snapshot.SlotLength)
	var ranges []v1.Range
	from := period.From
	for _, tier := range []struct {
		to   time.Time
		step time.Duration
	}{{lastDay, snapshot.CoarsestStep}, {lastMinutes, snapshot.SlotLength}, {period.To, finest}} {
		if tier.to.Before(from) {
			continue
		}
		if len(ranges) > 0 {
			from = from.Add(tier.step)
		}
		ranges, from = append(ranges, evenSteps(snapshot.Period{From: from, To: tier.to}, tier.step)...), tier.to
	}
	return ranges
}

// evenSteps span a period on multiples of the step, to which a caching front end would move them anyway.
func evenSteps(period snapshot.Period, step time.Duration) []v1.Range {
	whole := v1.Range{Start: period.From.Truncate(step), End: period.To.Add(step - 1).Truncate(step), Step: step}
	return split([]v1.Range{whole}, mostSteps*step)
}

// split keeps every step, in ranges of at most a span, which is a multiple of their steps.
func split(ranges []v1.Range, span time.Duration) (pieces []v1.Range) {
	for _, r := range ranges {
		for start := r.Start; !start.After(r.End); start = start.Add(span) {
			pieces = append(pieces, v1.Range{Start: start, End: earlier(start.Add(span-r.Step), r.End), Step: r.Step})
		}
	}
	return pieces
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
