//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

const (
	oldLoaves = "/apis/bakery.test/v1beta1/loafs"
	aDay      = 24 * time.Hour
)

// defineLoaves installs a CRD that stores the version which goes, so that recorder itself lists that one.
// It returns the path of the next CRD.
func (s *site) defineLoaves() (target string) {
	s.ok(s.define(siteCRD("Loaf", "Namespaced", "v1", "v1beta1*")))
	s.until("loaves", func() bool { return s.get("setup/1", "/apis/bakery.test/v1/loafs") == nil })
	return s.write("next.yaml", siteCRD("Loaf", "Namespaced", "v1*", "v1beta1-"))
}

func startPrometheus(t *testing.T, servers ...*controlplane.APIServer) *controlplane.Prometheus {
	prometheus, err := controlplane.StartPrometheus(t.Context(), t.TempDir(), servers...)
	controlplane.Check(t, err)
	t.Cleanup(prometheus.Stop)
	return prometheus
}

// untilScraped waits for a query to have a result.
func (s *site) untilScraped(prometheus *controlplane.Prometheus, query string) {
	s.t.Helper()
	s.until(query, func() bool {
		body, _ := prometheus.Get(s.t.Context(), "/api/v1/query?query="+url.QueryEscape(query))
		return bytes.Contains(body, []byte(`"value"`))
	})
}

// pastServer is the last weeks of one API server, as a Prometheus scraped them. Times are ages.
type pastServer struct {
	// labels are added to each series, or replace its own.
	labels map[string]string
	// scraped is how far back the samples go, and missing is a time without any, as {older, newer}.
	scraped time.Duration
	missing [2]time.Duration
	// restarts are oldest first. Before them it had run for 60 days.
	restarts     []time.Duration
	noStartTimes bool
	// calls are by "VERB VERSION", on loaves; and watches are by version, as {opened, closed}.
	calls   map[string][]time.Duration
	watches map[string][2]time.Duration
}

// each lists ages from the oldest down to the newest.
func each(gap, oldest, newest time.Duration) (ages []time.Duration) {
	for age := oldest; age >= newest; age -= gap {
		ages = append(ages, age)
	}
	return ages
}

func (p pastServer) backfill(t *testing.T, prometheus *controlplane.Prometheus, cluster string) {
	t.Helper()
	now := time.Now().Truncate(time.Second)
	write := func(own map[string]string, value func(age, started time.Duration) (float64, bool)) {
		labels := map[string]string{"cluster": cluster, "job": "apiserver", "instance": "first"}
		maps.Copy(labels, own)
		maps.Copy(labels, p.labels)
		var points []controlplane.Point
		for _, age := range each(4*time.Minute, p.scraped, 0) {
			earlier := slices.DeleteFunc(slices.Clone(p.restarts), func(restart time.Duration) bool { return restart < age })
			started := slices.Min(append(earlier, 60*aDay))
			if v, exists := value(age, started); exists && (age >= p.missing[0] || age <= p.missing[1]) {
				points = append(points, controlplane.Point{Time: now.Add(-age), Value: v})
			}
		}
		controlplane.Check(t, prometheus.Backfill(t.Context(), labels, points))
	}
	series := func(metric, group, version, resource, verb, code string) map[string]string {
		return map[string]string{"__name__": metric, "group": group, "version": version, "resource": resource, "verb": verb, "code": code}
	}
	if !p.noStartTimes {
		write(map[string]string{"__name__": "process_start_time_seconds"}, func(_, started time.Duration) (float64, bool) {
			return float64(now.Add(-started).Unix()), true
		})
	}
	write(series("apiserver_request_total", "", "v1", "namespaces", "GET", "200"), func(age, started time.Duration) (float64, bool) {
		return float64(1 + (started-age)/time.Minute), true
	})
	for name, ages := range p.calls {
		verb, version, _ := strings.Cut(name, " ")
		labels := series("apiserver_request_total", "bakery.test", version, "loafs", verb, "200")
		write(labels, func(age, started time.Duration) (float64, bool) {
			count := 0.0
			for _, called := range ages {
				if called >= age && called <= started {
					count++
				}
			}
			return count, count > 0
		})
	}
	for version, open := range p.watches {
		labels := series("apiserver_longrunning_requests", "bakery.test", version, "loafs", "WATCH", "")
		write(labels, func(age, _ time.Duration) (float64, bool) {
			if age < open[1] {
				return 0, true
			}
			return 1, age <= open[0]
		})
	}
}

// outcomeOf gives a verdict and the severity of its finding on unknown callers, such as "ready warning".
func outcomeOf(report readiness.Report) string {
	return strings.TrimSpace(fmt.Sprint(report.Verdict, " ", unknownCaller(report).Severity))
}

func unknownCaller(report readiness.Report) readiness.Finding {
	for _, finding := range report.Findings {
		if finding.Rule == readiness.UnattributedCalls {
			return finding
		}
	}
	return readiness.Finding{}
}

func wantOutcome(t *testing.T, report readiness.Report, want string, texts ...string) {
	t.Helper()
	said := fmt.Sprintf("%+v\n%+v", report.Coverage, report.Findings)
	if got := outcomeOf(report); got != want {
		t.Errorf("got %q, want %q\n%s", got, want, said)
	}
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("nothing says %q in\n%s", text, said)
		}
	}
}

// balance passes each new connection to the next of the servers, and returns a kubeconfig that goes through it.
func (s *site) balance(servers ...*controlplane.APIServer) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.ok(err)
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for turn := 0; ; turn++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, strings.TrimPrefix(servers[turn%len(servers)].URL(), "https://"))
		}
	}()
	return s.kubeconfigFor("https://" + listener.Addr().String())
}

func relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func (s *site) kubeconfigFor(address string) string {
	config, err := os.ReadFile(s.Kubeconfig(controlplane.Admin))
	s.ok(err)
	return s.write("other.kubeconfig", strings.ReplaceAll(string(config), s.URL(), address))
}

func hasCoverage(report readiness.Report, source snapshot.Source) bool {
	return slices.ContainsFunc(report.Coverage, func(c snapshot.Coverage) bool { return c.Source == source })
}
