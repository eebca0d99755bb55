package prometheus

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"recorder/snapshot"
	"recorder/snapshot/usage/counters"
)

// target is an API server as a Prometheus knows it.
type target struct{ job, instance model.LabelValue }

func targetOf(labels model.Metric) target {
	return target{labels[model.JobLabel], labels[model.InstanceLabel]}
}

// survey is what the labels of the series say, with no sample read.
type survey struct {
	servers map[target]bool
	// pulse are a few resources that the servers count calls on. Their samples stand for those of
	// all the series, which would take a hundred times as long to go through.
	pulse []snapshot.ResourceID
}

func (c *Client) survey(ctx context.Context, period snapshot.Period) (survey, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	series, warnings, _, err := c.api.Series(ctx, []string{c.series(counters.RequestsMetric)}, period.From, period.To)
	if err := c.explain(warnings, err); err != nil {
		return survey{}, err
	}
	series = slices.DeleteFunc(series, func(labels model.LabelSet) bool { return labels["resource"] == "" })
	if len(series) == 0 {
		return survey{}, c.problem(ScrapeAPIServer, "has no series %s in the window", c.series(counters.RequestsMetric))
	}
	if slices.ContainsFunc(series, func(labels model.LabelSet) bool { return labels["version"] != "" && labels["verb"] != "" }) {
		series = ofAPIServers(series)
	} else {
		return survey{}, c.problem(ScrapeAPIServer, "keeps %s without its version and verb labels", counters.RequestsMetric)
	}
	if label, values := c.clusterLabel(series); label != "" {
		return survey{}, c.problem(SelectCluster, "holds several clusters: %s is %s", label, snapshot.Abridge(values, 3))
	}
	found := survey{servers: map[target]bool{}, pulse: pulseOf(series)}
	for _, labels := range series {
		found.servers[targetOf(model.Metric(labels))] = true
	}
	return found, nil
}

// ofAPIServers leaves out the series of aggregated servers, such as metrics-server. They have
// the same metric, and none of them serves the core group.
func ofAPIServers(series []model.LabelSet) []model.LabelSet {
	servesCore := map[target]bool{}
	for _, labels := range series {
		if labels["group"] == "" {
			servesCore[targetOf(model.Metric(labels))] = true
		}
	}
	return slices.DeleteFunc(series, func(labels model.LabelSet) bool {
		return len(servesCore) > 0 && !servesCore[targetOf(model.Metric(labels))]
	})
}

// ownLabel matches the labels of the metric itself, and those that differ between the servers of one cluster.
var ownLabel = regexp.MustCompile(`^(group|version|resource|subresource|verb|scope|code|dry_run|component|contentType|` +
	`client|system_client|job|instance|apiserver|endpoint|service|namespace|container|metrics_path|` +
	`(.*_)?(pod|node|host|hostname|zone|replica)(_name)?)$`)

// clusterLabel finds a label that tells clusters apart. With a selector, its author has had a say,
// and only a label that is named for clusters counts.
func (c *Client) clusterLabel(series []model.LabelSet) (name model.LabelName, values []string) {
	seen := map[model.LabelName]map[string]bool{}
	for _, labels := range series {
		for name, value := range labels {
			if seen[name] == nil {
				seen[name] = map[string]bool{}
			}
			seen[name][string(value)] = true
		}
	}
	var other model.LabelName
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		switch {
		case len(seen[name]) < 2 || ownLabel.MatchString(string(name)):
		case strings.Contains(strings.ToLower(string(name)), "cluster"):
			return name, slices.Sorted(maps.Keys(seen[name]))
		case c.selector == "":
			other = cmp.Or(other, name)
		}
	}
	return other, slices.Sorted(maps.Keys(seen[other]))
}

// pulseOf picks the resources that most servers have, and among them those that a server reads by itself from its start.
func pulseOf(series []model.LabelSet) []snapshot.ResourceID {
	const enough = 3
	servers := map[snapshot.ResourceID]map[target]bool{}
	for _, labels := range series {
		id := snapshot.ResourceID{Group: string(labels["group"]), Name: string(labels["resource"])}
		if servers[id] == nil {
			servers[id] = map[target]bool{}
		}
		servers[id][targetOf(model.Metric(labels))] = true
	}
	// Ranked from the least to the most steady.
	steady := func(id snapshot.ResourceID) int {
		return slices.Index([]string{"pods", "configmaps", "leases.coordination.k8s.io", "nodes", "services", "namespaces"}, id.String())
	}
	ranked := slices.SortedFunc(maps.Keys(servers), func(a, b snapshot.ResourceID) int {
		return cmp.Or(cmp.Compare(len(servers[b]), len(servers[a])), cmp.Compare(steady(b), steady(a)), a.Compare(b))
	})
	return ranked[:min(len(ranked), enough)]
}

// series writes a selector of this cluster's series of a metric.
func (c *Client) series(metric string, matchers ...string) string {
	all := slices.DeleteFunc(append([]string{c.selector}, matchers...), func(matcher string) bool { return matcher == "" })
	if len(all) == 0 {
		return metric
	}
	return metric + "{" + strings.Join(all, ",") + "}"
}

// oneOf writes a matcher. Values come from a cluster, and stay text.
func oneOf(label string, values []string) string {
	var patterns []string
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		patterns = append(patterns, regexp.QuoteMeta(value))
	}
	return label + "=~" + strconv.Quote(strings.Join(patterns, "|"))
}

// ofResources may match a few more, where two groups have a resource of one name.
func ofResources(resources []snapshot.ResourceID) string {
	var groups, names []string
	for _, id := range resources {
		groups, names = append(groups, id.Group), append(names, id.Name)
	}
	return oneOf("group", groups) + "," + oneOf("resource", names)
}

func (s survey) ofJobs() string {
	var jobs []string
	for server := range s.servers {
		jobs = append(jobs, string(server.job))
	}
	return oneOf(model.JobLabel, jobs)
}
