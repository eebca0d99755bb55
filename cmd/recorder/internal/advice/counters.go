package advice

import (
	"errors"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/usage/counters"
	"recorder/snapshot/usage/counters/prometheus"
)

var countersAdvice = map[snapshot.Remedy]string{
	counters.KeepSampling:     "pass --prometheus, or keep `recorder run` sampling",
	counters.ReachEveryServer: "have Prometheus scrape every API server, or reach them through a load balancer",
	counters.FillHoles:        "give --prometheus a store that has the missing time, or wait for a week without a hole",
	counters.WidenWindow:      "lengthen --since or the window to 7d or more",
	readiness.NameCallers:     "an audit log can; feed one to `recorder ingest`, or accept the gap with --skip audit",
	readiness.LogEverything:   "log these at level Metadata and feed the logs of every API server, or pass --skip audit",

	prometheus.CheckAddress:    "check --prometheus: the URL is what comes before /api/v1/query, and a service is NAMESPACE/SERVICE:PORT",
	prometheus.GiveToken:       "give a valid token in --prometheus-token-file or RECORDER_PROMETHEUS_TOKEN",
	prometheus.GiveCA:          "give its CA in --prometheus-ca-file",
	prometheus.GrantProxy:      "grant get on services/proxy in its namespace, or give --prometheus its URL",
	prometheus.AskAgain:        "try again once all its stores are up, or with a shorter --since",
	prometheus.ScrapeAPIServer: "have it scrape the API servers and keep that metric, or check --prometheus and --prometheus-selector",
	prometheus.SelectCluster:   `pick this cluster's series with --prometheus-selector, such as 'cluster="prod"'`,
}

func forCounters(coverage snapshot.Coverage) string { return countersAdvice[coverage.Remedy] }

func forPrometheus(err error) string {
	if problem, is := errors.AsType[*prometheus.Error](err); is {
		return countersAdvice[problem.Remedy]
	}
	switch {
	case errors.Is(err, prometheus.ErrAddress):
		return "write --prometheus like http://prometheus:9090 or monitoring/prometheus-k8s:9090"
	case errors.Is(err, prometheus.ErrSelector):
		return `write --prometheus-selector like 'cluster="prod"'`
	case errors.Is(err, prometheus.ErrProxyCredentials):
		return "give --prometheus a URL, or drop the token and --prometheus-ca-file"
	}
	return ""
}

// OfferPrometheus prints the flag for the likeliest of a cluster's services, where counters fall short and none was given.
func OfferPrometheus(sources []snapshot.Coverage, services []string) {
	given := slices.ContainsFunc(sources, func(c snapshot.Coverage) bool { return c.Source == snapshot.SourcePrometheus })
	for i, coverage := range sources {
		if coverage.Source == snapshot.SourceCounters && coverage.State != snapshot.Complete && len(services) > 0 && !given {
			sources[i].Detail += "; this cluster has a Prometheus: try --prometheus " + shellescape.Quote(services[0])
		}
	}
}
