//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// outage answers some requests in the API server's place.
type outage struct {
	path, query string
	code        int
	body        string
}

// behindProxy returns a recorder that reaches the cluster through a proxy, as many do.
func behindProxy(s *site, current *atomic.Pointer[outage]) *cli {
	config := must(clientcmd.BuildConfigFromFlags("", s.Kubeconfig(controlplane.Admin)))(s.t)
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL()))(s.t))
	proxy.Transport = must(rest.TransportFor(config))(s.t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		down := current.Load()
		if down == nil || !strings.HasSuffix(r.URL.Path, down.path) || !strings.Contains(r.URL.RawQuery, down.query) {
			proxy.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(down.code)
		_, _ = w.Write([]byte(down.body))
	}))
	s.t.Cleanup(server.Close)
	return newCLI(s.t, s.write("proxy.kubeconfig",
		"{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}],"+
			" clusters: [{name: a, cluster: {server: "+server.URL+"}}]}"))
}

func rulesThatBlock(report readiness.Report) []readiness.Rule {
	var rules []readiness.Rule
	for _, finding := range blockersOf(report) {
		rules = append(rules, finding.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func TestWhatASourceKnewOutlastsAScanWithoutIt(t *testing.T) {
	s := newSite(t, "1.31")
	const old = "/apis/flowcontrol.apiserver.k8s.io/v1beta3/"
	s.ok(
		s.create(old+"flowschemas", scanOld("written")),
		scanRevision(s, "Secret", "default", "till", 1, "deployed", scanOld("released")),
		s.get("poller/1", old+"prioritylevelconfigurations"),
		s.apply(siteObject("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "guard", "",
			`spec: {validations: [{expression: "true"}], matchConstraints: {resourceRules: [`+
				`{apiGroups: [flowcontrol.apiserver.k8s.io], apiVersions: [v1beta3], resources: [flowschemas], operations: [CREATE]}]}}`)),
	)
	want := []readiness.Rule{readiness.AdmissionRule, readiness.HelmRelease, readiness.ObjectWritten, readiness.UnattributedCalls}
	var current atomic.Pointer[outage]
	recorder := behindProxy(s, &current)
	stillBlocks := func(t *testing.T, args ...string) readiness.Report {
		t.Helper()
		report := verdictOf(recorder, append([]string{"report", "--skip", "audit"}, args...)...)
		if got := rulesThatBlock(report); !slices.Equal(got, want) {
			t.Errorf("with %q, these block: %q", args, got)
		}
		return report
	}

	for _, test := range []struct {
		name   string
		source snapshot.Source
		outage outage
	}{
		{"a list fails", snapshot.SourceObjects, outage{"/flowschemas", "", http.StatusBadGateway, ""}},
		{"a list is some other JSON", snapshot.SourceObjects, outage{"/flowschemas", "", http.StatusOK, `{"status": "ok"}`}},
		{"policies fail", snapshot.SourceObjects, outage{"/validatingadmissionpolicies", "", http.StatusBadGateway, ""}},
		{"Helm's list is forbidden", snapshot.SourceHelm, outage{"/secrets", "helm", http.StatusForbidden, ""}},
		{"Helm's list is a page", snapshot.SourceHelm, outage{"/secrets", "deployed", http.StatusOK, "<html>Sign in</html>"}},
		{"metrics fail", snapshot.SourceMetrics, outage{"/metrics", "", http.StatusBadGateway, ""}},
		{"metrics break off", snapshot.SourceMetrics, outage{"/metrics", "", http.StatusOK, "apiserver_current_inflight_requests 1\n"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			recorder.t = t
			current.Store(nil)
			recorder.run(0, "snapshot")
			current.Store(&test.outage)
			stillBlocks(t, "--live")
			recorder.run(3, "snapshot")
			recorder.run(3, "snapshot")
			if coverage := coverageIn(stillBlocks(t), test.source); coverage.Sufficient() {
				t.Errorf("got %+v", coverage)
			}
		})
	}

	current.Store(nil)
	for _, source := range []string{"objects", "helm", "metrics"} {
		t.Run(source+" is skipped", func(t *testing.T) {
			recorder.t = t
			recorder.run(0, "snapshot")
			recorder.run(0, "snapshot", "--skip", source)
			stillBlocks(t)
			stillBlocks(t, "--skip", source)

			s.in(t).ok(os.Remove(recorder.db))
			recorder.run(0, "snapshot", "--skip", source)
			if coverage := coverageIn(verdictOf(recorder, "report"), snapshot.Source(source)); coverage.State != snapshot.Missing {
				t.Errorf("never read, it is %+v", coverage)
			}
		})
	}
}
