package counters

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

func TestASampleHasEveryonesCallsButOurOwn(t *testing.T) {
	text := strings.ReplaceAll(`apiserver_longrunning_gauge{API,scope="cluster",verb="WATCH"} 2
apiserver_longrunning_requests{API,scope="cluster",verb="WATCH"} 2
apiserver_longrunning_requests{API,scope="resource",verb="CONNECT"} 1
apiserver_request_total{API,code="0",scope="cluster",verb="WATCH"} 4
apiserver_request_total{API,code="200",dry_run="",scope="cluster",verb="LIST"} 1
apiserver_request_total{API,code="200",dry_run="",scope="namespace",verb="LIST"} 2
apiserver_request_total{API,code="200",dry_run="All",scope="cluster",verb="LIST"} 50
apiserver_request_total{API,code="200",dry_run="All",scope="resource",verb="APPLY"} 5
apiserver_request_total{API,code="200",scope="namespace",verb="DELETE"} 6
apiserver_request_total{API,code="404",scope="resource",verb="GET"} 7
apiserver_request_total{code="200",group="",resource="",subresource="/readyz",verb="GET",version=""} 9
process_start_time_seconds 1.89345600052e+09
`, "API", `group="example.com",resource="widgets",version="v1beta1"`)
	metrics, err := cluster.ParseMetrics([]byte(text), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	key := func(verb snapshot.Verbs, outcome snapshot.Outcomes) snapshot.CounterKey {
		widgets := snapshot.API{Group: "example.com", Version: "v1beta1", Resource: "widgets"}
		return snapshot.CounterKey{API: widgets, Verb: verb, Outcome: outcome}
	}
	want := snapshot.Sample{Started: time.Date(2030, 1, 1, 0, 0, 0, 520e6, time.UTC), Time: metrics.Time, Counters: []snapshot.Counter{
		{CounterKey: key(snapshot.Get, snapshot.NotFound), Requests: 7},
		{CounterKey: key(snapshot.List, snapshot.Answered), Requests: 3},
		{CounterKey: key(snapshot.Watch, snapshot.Answered), Requests: 4, Open: 2},
		{CounterKey: key(snapshot.Patch, snapshot.Answered), Requests: 5},
		{CounterKey: key(snapshot.DeleteCollection, snapshot.Answered), Requests: 6},
	}}
	if got, err := sampleOf(metrics); err != nil || !cmp.Equal(want, got) {
		t.Errorf("error %v, and (-want +got):\n%s", err, cmp.Diff(want, got))
	}
}

func TestMetricsWithoutTheCountersAreUnread(t *testing.T) {
	metrics, err := cluster.ParseMetrics([]byte("apiserver_storage_objects 1\nprocess_start_time_seconds 1.8e+09\n"), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if sample, err := sampleOf(metrics); err == nil {
		t.Errorf("they pass for a quiet server: %v", sample)
	}
}

func TestOnlyAPrometheusIsOffered(t *testing.T) {
	for name, test := range map[string]struct{ port, want int32 }{
		"prometheus-k8s": {9090, 9090}, "kps-kube-prometheus-stack-prometheus": {9090, 9090}, "prometheus-server": {80, 80},
		"thanos-query": {10902, 10902}, "prometheus-node-exporter": {9100, 0}, "prometheus-adapter": {443, 0}, "shop": {9090, 0},
	} {
		service := corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: test.port}}},
			Name: name}
		if queryPort(&service) != test.want {
			t.Errorf("%s is offered at port %d", name, queryPort(&service))
		}
	}
}
