package prometheus

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"recorder/snapshot"
)

// scraped gives, for each number of servers, the time in which more than that many had samples and no target was down.
func scraped(presence model.Matrix, found survey, servers []*server, period snapshot.Period) []snapshot.Periods {
	sampled, down := map[model.Time]int{}, map[model.Time]bool{}
	for _, series := range presence {
		at := targetOf(series.Metric)
		distinct := slices.ContainsFunc(servers, func(s *server) bool { return s.target == at })
		if !slices.ContainsFunc(servers, func(s *server) bool { return s.job == at.job }) || found.servers[at] && !distinct {
			continue
		}
		for _, point := range series.Values {
			if point.Value == 0 {
				down[point.Timestamp] = true
			} else if distinct {
				sampled[point.Timestamp]++
			}
		}
	}
	var levels []snapshot.Periods
	for _, step := range slices.Sorted(maps.Keys(sampled)) {
		for len(levels) < sampled[step] {
			levels = append(levels, nil)
		}
		// The sample lies somewhere in the step. Only its end is claimed, so that a hole is never made shorter.
		end := earlier(step.Time(), period.To).UTC()
		for n := 0; n < sampled[step] && !down[step]; n++ {
			levels[n] = append(levels[n], snapshot.Period{From: end, To: end})
		}
	}
	for n := range levels {
		levels[n] = snapshot.Periods(nil).WithLife(levels[n]...)
	}
	return levels
}

// checkServers refuses a Prometheus that has start times, and none of those of the servers that ran while it scraped.
// Its samples are then of another cluster, whose silence would pass for this one's.
func (c *Client) checkServers(servers []*server, lives []snapshot.Period) error {
	var starts []time.Time
	var span snapshot.Period
	for _, s := range servers {
		for _, run := range s.runs() {
			if !run.started.IsZero() {
				starts = append(starts, run.started)
				span = span.Join(snapshot.Period{From: s.steps[run.steps[0]].To, To: s.steps[run.steps[len(run.steps)-1]].To})
			}
		}
	}
	var missed time.Time
	for _, life := range lives {
		if slices.ContainsFunc(starts, func(started time.Time) bool { return snapshot.SameStart(started, life.From) }) {
			return nil
		}
		if (snapshot.Periods{life}).Within(span).Duration() > snapshot.CoarsestStep {
			missed = life.From
		}
	}
	if missed.IsZero() {
		return nil
	}
	return c.problem(SelectCluster,
		"has no samples of this cluster's API server that started at %s UTC, so its series may be another cluster's",
		missed.Format("2006-01-02 15:04"))
}
