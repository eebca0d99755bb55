//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// TestBackfilledWeeks needs no API server: the history comes from files.
func TestBackfilledWeeks(t *testing.T) {
	type calls = map[string][]time.Duration
	type watches = map[string][2]time.Duration
	const weeks, old = 20 * aDay, "LIST v1beta1"
	const minutes = 20 * time.Minute // keeps a call off the edge of a step
	second := map[string]string{"instance": "second"}
	prometheus := startPrometheus(t)
	files := &site{t: t, dir: t.TempDir()}
	today := files.write("today.yaml", siteCRD("Loaf", "Namespaced", "v1*", "v1beta1"))
	target := files.write("next.yaml", siteCRD("Loaf", "Namespaced", "v1*", "v1beta1-"))

	for i, test := range []struct {
		name    string
		servers []pastServer
		want    string
		says    string
	}{
		{"quiet", []pastServer{{scraped: weeks, calls: calls{"LIST v1": each(time.Hour, weeks, 0)}}}, "ready", "of calls on 1 API server"},
		{"one call three days ago", []pastServer{{scraped: weeks, calls: calls{old: {3 * aDay}}}}, "blocked blocker", "1 request (list)"},
		{"one call, and then a restart",
			[]pastServer{{scraped: weeks, restarts: []time.Duration{3*aDay - minutes/2}, calls: calls{old: {3 * aDay}}}},
			"blocked blocker", "1 request (list)"},
		{"a restart makes no call out of an old one",
			[]pastServer{{scraped: 35 * aDay, restarts: []time.Duration{2 * aDay}, calls: calls{old: {33 * aDay}}}}, "ready", ""},
		{"a series that is born at 1 again after a restart",
			[]pastServer{{scraped: 35 * aDay, restarts: []time.Duration{2 * aDay}, calls: calls{old: {33 * aDay, 2*aDay - minutes/2}}}},
			"blocked blocker", "1 request (list)"},
		{"the same, with no start times",
			[]pastServer{{
				scraped: 35 * aDay, restarts: []time.Duration{2 * aDay}, calls: calls{old: {33 * aDay, 2*aDay - minutes/2}},
				noStartTimes: true,
			}}, "blocked blocker", "1 request (list)"},
		{"a call from before the samples begin", []pastServer{{scraped: weeks, calls: calls{old: {50 * aDay}}}},
			"ready warning", "not in the time that is covered"},
		{"a call while Prometheus was down",
			[]pastServer{{scraped: weeks, missing: [2]time.Duration{15 * aDay, 13 * aDay}, calls: calls{old: {14 * aDay}}}},
			"blocked blocker", "1 hole"},
		{"missing days", []pastServer{{scraped: weeks, missing: [2]time.Duration{5 * aDay, 2 * aDay}}}, "incomplete", "1 hole"},
		{"two hours missing from weeks", []pastServer{{scraped: weeks, missing: [2]time.Duration{50 * time.Hour, 2 * aDay}}},
			"ready", "1 hole"},
		{"too few days", []pastServer{{scraped: 4 * aDay}}, "incomplete", "of the 7d needed"},
		{"scraping stopped", []pastServer{{scraped: weeks, missing: [2]time.Duration{2 * aDay, -1}}}, "incomplete", "old"},
		{"a poller that moved yesterday",
			[]pastServer{{scraped: weeks, calls: calls{old: each(time.Hour, weeks, aDay), "LIST v1": each(time.Hour, aDay, 0)}}},
			"ready warning", "about 1 an hour"},
		{"a poller that stopped yesterday, and shows nowhere else",
			[]pastServer{{scraped: weeks, calls: calls{old: each(time.Hour, weeks, aDay)}}}, "blocked blocker", ""},
		{"a poller that stopped two weeks ago", []pastServer{{scraped: weeks, calls: calls{old: each(time.Hour, weeks, 14*aDay)}}},
			"ready info", ""},
		{"a weekly job behind a poller that moved", []pastServer{{scraped: weeks, calls: calls{
			old: each(time.Hour, weeks, aDay), "LIST v1": each(time.Hour, aDay, 0), "GET v1beta1": each(7*aDay, 18*aDay, 0),
		}}}, "blocked blocker", ""},
		{"a watch that is open", []pastServer{{scraped: weeks, watches: watches{"v1beta1": {weeks, 0}}}},
			"blocked blocker", "a watch is open"},
		{"a watch that moved", []pastServer{{
			scraped: weeks, watches: watches{"v1beta1": {weeks, minutes}, "v1": {minutes, 0}},
			calls: calls{"WATCH v1beta1": each(minutes, 2*aDay, minutes-time.Minute)},
		}}, "ready warning", "probably moved"},
		{"a call on the second of two servers", []pastServer{{scraped: weeks}, {labels: second, scraped: weeks, calls: calls{old: {aDay}}}},
			"blocked blocker", "2 API servers"},
		{"two replicas of the Prometheus", []pastServer{
			{labels: map[string]string{"prometheus_replica": "a"}, scraped: weeks, calls: calls{old: {9 * aDay}}},
			{labels: map[string]string{"prometheus_replica": "b"}, scraped: weeks / 4, calls: calls{old: {9 * aDay}}},
		}, "blocked blocker", "1 request (list)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, server := range test.servers {
				server.backfill(t, prometheus, fmt.Sprint(i))
			}
			recorder := newCLI(t, "")
			recorder.run(0, "snapshot", "--from", today)
			from := []string{"--prometheus", prometheus.URL, "--prometheus-selector", fmt.Sprintf(`cluster="%d"`, i)}
			question := []string{"report", "--crds", target, "--skip", "objects,helm,metrics,contents"}
			wantOutcome(t, verdictOf(recorder, append(question, from...)...), test.want, test.says)

			// The history gives the same answer, however often it is fed.
			for range 2 {
				recorder.run(0, append([]string{"ingest"}, from...)...)
			}
			wantOutcome(t, verdictOf(recorder, question...), test.want, test.says)
		})
	}

	t.Run("clients and the page show the calls day by day", func(t *testing.T) {
		pastServer{scraped: weeks, calls: calls{old: each(time.Hour, weeks, 5*aDay)}}.backfill(t, prometheus, "shown")
		recorder := newCLI(t, "")
		recorder.run(0, "snapshot", "--from", today)
		recorder.run(0, "ingest", "--prometheus", prometheus.URL, "--prometheus-selector", `cluster="shown"`)
		days := decode[app.Clients](recorder, 0, "clients").Counted[0].Days
		if busy, silent := days[len(days)-10], days[len(days)-3]; busy.Requests != 24 || silent.Requests != 0 || !silent.Covered {
			t.Errorf("the days are %+v", days)
		}
		if table := recorder.run(0, "clients"); !strings.Contains(table, "█████") || !strings.Contains(table, "....") {
			t.Errorf("the table has no series:\n%s", table)
		}
		page := recorder.run(1, "report", "--crds", target, "--skip", "objects,helm,metrics,contents", "-o", "html")
		if !strings.Contains(page, "unnamed callers") {
			t.Error("the page has no chart of the unnamed calls")
		}
	})
	t.Run("several clusters need a selector", func(t *testing.T) {
		recorder := newCLI(t, "")
		recorder.run(0, "snapshot", "--from", today)
		if recorder.run(2, "ingest", "--prometheus", prometheus.URL); !strings.Contains(recorder.stderr, "--prometheus-selector") {
			t.Errorf("ingest says %q", recorder.stderr)
		}
		question := []string{"report", "--crds", target, "--skip", "audit,objects,helm,metrics,contents", "--prometheus", prometheus.URL}
		wantOutcome(t, verdictOf(recorder, question...), "incomplete", "holds several clusters")
		wantOutcome(t, verdictOf(recorder, append(question, "--prometheus-selector", `cluster="none"`)...), "incomplete", "has no series")
	})
}

func TestPrometheusBesideRealServers(t *testing.T) {
	s := newSite(t, "1.34")
	target := s.defineLoaves()
	prometheus := startPrometheus(t, s.APIServer)
	pastServer{scraped: 10 * aDay}.backfill(t, prometheus, "quiet")
	ask := func(recorder *cli, cluster string, more ...string) readiness.Report {
		from := []string{"--prometheus", prometheus.URL, "--prometheus-selector", `cluster="` + cluster + `"`}
		return verdictOf(recorder, append(append([]string{"report", "--live", "--crds", target}, from...), more...)...)
	}
	admin := func(t *testing.T) *cli { return newCLI(t, s.Kubeconfig(controlplane.Admin)) }

	t.Run("a quiet cluster is ready with nothing skipped", func(t *testing.T) {
		report := ask(admin(t), "quiet")
		if wantOutcome(t, report, "ready"); hasCoverage(report, snapshot.SourceAudit) {
			t.Errorf("the log is asked for: %v", report.Coverage)
		}
	})
	t.Run("recorder's own lists are no caller's", func(t *testing.T) {
		s.in(t).untilScraped(prometheus, `apiserver_request_total{resource="loafs",version="v1beta1"}`)
		wantOutcome(t, ask(admin(t), "scraped", "--skip", "audit"), "ready")
		wantOutcome(t, ask(admin(t), "scraped"), "incomplete", "of the 7d needed")
	})
	t.Run("a service is offered, and reached by GET alone", func(t *testing.T) {
		s := s.in(t)
		s.ok(s.create("/api/v1/namespaces/default/services",
			siteObject("v1", "Service", "prometheus-k8s", "", "spec: {ports: [{port: 9090}]}")))
		const service = "default/prometheus-k8s:9090"
		wantOutcome(t, verdictOf(admin(t), "report", "--live", "--crds", target), "incomplete", "--prometheus "+service)
		question := []string{"report", "--live", "--crds", target, "--prometheus", service, "--prometheus-selector", `cluster="quiet"`}
		wantOutcome(t, verdictOf(admin(t), question...), "incomplete", "the Prometheus at "+service+" answers HTTP") // it has no endpoints

		var others atomic.Int32
		front := s.serviceProxy(prometheus, "/api/v1/namespaces/default/services/prometheus-k8s:9090/proxy", &others)
		if wantOutcome(t, verdictOf(newCLI(t, front), question...), "ready"); others.Load() > 0 {
			t.Errorf("%d requests were no GET", others.Load())
		}
	})
	t.Run("a call outlives a restart", func(t *testing.T) {
		s := s.in(t)
		s.ok(s.get("poller/1", oldLoaves))
		s.untilScraped(prometheus, `apiserver_request_total{resource="loafs",version="v1beta1",dry_run=""}`)
		restarted := time.Now()
		s.upgrade("1.34")
		s.untilScraped(prometheus, fmt.Sprintf(`process_start_time_seconds{cluster="scraped"} > %d`, restarted.Unix()-2))
		wantOutcome(t, verdictOf(admin(t), "report", "--live", "--crds", target, "--skip", "audit"), "ready") // the server has forgotten
		wantOutcome(t, ask(admin(t), "scraped"), "blocked blocker", "1 request (list)")
	})
	t.Run("the daemon reads it", func(t *testing.T) {
		recorder := admin(t)
		daemon := recorder.startDaemon("--prometheus", prometheus.URL, "--prometheus-selector", `cluster="quiet"`)
		daemon.untilMetric(`source_state{source="counters",state="complete"`, 1)
		daemon.untilMetric(`source_state{source="objects",state="complete"`, 1)
		wantOutcome(t, verdictOf(recorder, "report", "--crds", target), "ready")
	})
	t.Run("a second server", func(t *testing.T) {
		s := s.in(t)
		second, err := s.AddAPIServer(t.Context(), "1.34")
		s.ok(err)
		// Two servers on one host share a lease, so this is the one that another host would give it.
		lease := func(name string, age time.Duration) error {
			return s.create("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases",
				siteObject("coordination.k8s.io/v1", "Lease", name,
					"labels: {apiserver.kubernetes.io/identity: kube-apiserver}",
					fmt.Sprintf("spec: {leaseDurationSeconds: 3600, renewTime: %q}",
						time.Now().Add(-age).UTC().Format("2006-01-02T15:04:05.000000Z"))))
		}
		s.ok(lease("apiserver-replaced", 30*time.Minute))
		wantOutcome(t, ask(admin(t), "quiet"), "ready")
		s.ok(lease("apiserver-second", 0))
		wantOutcome(t, ask(admin(t), "quiet"), "incomplete", "only 1 of 2 API servers")

		_, err = second.Client(controlplane.Deployer, "poller/1").Get(t.Context(), oldLoaves)
		s.ok(err)
		balanced := newCLI(t, s.balance(s.APIServer, second))
		wantOutcome(t, verdictOf(balanced, "report", "--live", "--crds", target), "blocked blocker", "1 request (list)")
		if text := balanced.run(0, "snapshot"); !strings.Contains(text, "2 of 2 API servers sampled") {
			t.Errorf("snapshot says\n%s", text)
		}
	})
}

// serviceProxy stands before the API server and does its proxying for one service, since a real one refuses
// to proxy to loopback. It returns a kubeconfig, and counts the requests that are no GET.
func (s *site) serviceProxy(prometheus *controlplane.Prometheus, prefix string, others *atomic.Int32) string {
	config := must(clientcmd.BuildConfigFromFlags("", s.Kubeconfig(controlplane.Admin)))(s.t)
	apiserver := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL()))(s.t))
	apiserver.Transport = must(rest.TransportFor(config))(s.t)
	service := http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(must(url.Parse(prometheus.URL))(s.t)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			others.Add(1)
		}
		if strings.HasPrefix(r.URL.Path, prefix) {
			service.ServeHTTP(w, r)
		} else {
			apiserver.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(front.Close)
	return s.kubeconfigFor(front.URL)
}
