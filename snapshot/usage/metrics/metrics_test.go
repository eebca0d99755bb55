package metrics

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

func answering(text string) func() (cluster.Metrics, error) {
	return func() (cluster.Metrics, error) { return cluster.ParseMetrics([]byte(text), time.Now()) }
}

func TestTheGaugeGivesEachAPIOnce(t *testing.T) {
	apis, since, err := requested(answering(`# TYPE apiserver_requested_deprecated_apis gauge
apiserver_request_total{group="apps",resource="deployments",version="v1"} 9
apiserver_requested_deprecated_apis{group="batch",removed_release="1.25",resource="cronjobs",subresource="",version="v1beta1"} 1
apiserver_requested_deprecated_apis{group="batch",removed_release="1.25",resource="cronjobs",subresource="status",version="v1beta1"} 1
apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 1
process_start_time_seconds 1.89345600052e+09
`))
	want := []snapshot.API{{Version: "v1", Resource: "endpoints"}, {Group: "batch", Version: "v1beta1", Resource: "cronjobs"}}
	if !cmp.Equal(want, apis) || !since.Equal(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)) || err != nil {
		t.Errorf("got %v since %s, with error %v", apis, since, err)
	}
}

func TestOnlyAServersMetricsCanShowNoCalls(t *testing.T) {
	const some, started = "apiserver_request_total 1\n", cluster.StartMetric + " 1.8e+09\n"
	for text, valid := range map[string]bool{
		some + started:                true,
		some:                          false,
		some + started + "workq":      false,
		"<html>Sign in</html>":        false,
		"":                            false,
		gauge + "{group=\n" + started: false,
	} {
		if apis, _, err := requested(answering(text)); (err == nil) != valid || valid && len(apis) > 0 {
			t.Errorf("%q gives %v, with error %v", text, apis, err)
		}
	}
}

// The field names are those of apiserver/v1 in github.com/openshift/api.
func TestRequestCountsAddUpOverHoursAndNodes(t *testing.T) {
	const node = `{"nodeName": "a", "requestCount": 5, "byUser": [{"username": "ci", "userAgent": "tuner/v3", "requestCount": 5,
		"byVerb": [{"verb": "list", "requestCount": 2}, {"verb": "watch", "requestCount": 3}]}]}`
	const hour = `{"requestCount": 10, "byNode": [` + node + `,` + node + `]}`
	now := time.Date(2030, 1, 2, 1, 30, 0, 0, time.UTC)
	for name, api := range map[string]snapshot.API{
		"ingresses.v1beta1.networking.k8s.io": {Group: "networking.k8s.io", Version: "v1beta1", Resource: "ingresses"},
		"endpoints.v1":                        {Version: "v1", Resource: "endpoints"},
	} {
		var count requestCount
		text := `{"metadata": {"name": "` + name + `"}, "status": {"currentHour": ` + hour +
			`, "last24h": [{"requestCount": 0},` + hour + `,` + hour + `]}}`
		if err := json.Unmarshal([]byte(text), &count); err != nil {
			t.Fatal(err)
		}
		want := []snapshot.CountedCalls{{
			Build: snapshot.Build{User: "ci", UserAgent: "tuner/v3"}, API: api, Verbs: snapshot.List | snapshot.Watch, Requests: 20,
			Period: snapshot.Period{From: time.Date(2030, 1, 1, 2, 0, 0, 0, time.UTC), To: now.Truncate(time.Hour)},
		}}
		if delta := cmp.Diff(want, count.calls(now)); delta != "" {
			t.Errorf("%s (-want +got):\n%s", name, delta)
		}
	}
}
