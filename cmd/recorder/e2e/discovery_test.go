//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff"
)

// applyCRD installs plural.group. A version's name may end in * for storage and - for not served.
func applyCRD(t testing.TB, server *controlplane.APIServer, name string, versions ...string) {
	t.Helper()
	plural, group, _ := strings.Cut(name, ".")
	var specs []string
	for _, version := range versions {
		specs = append(specs, fmt.Sprintf(`{name: %s, served: %v, storage: %v, schema: {openAPIV3Schema: {type: object}}}`,
			strings.TrimRight(version, "*-"), !strings.Contains(version, "-"), strings.Contains(version, "*")))
	}
	body := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
		spec: {group: %s, scope: Namespaced, names: {plural: %s, kind: X%s}, versions: [%s]}}`, name, group, plural,
		strings.TrimSuffix(plural, "s"), strings.Join(specs, ", "))
	must(server.Client(controlplane.Admin, "setup/1").Do(t.Context(), http.MethodPatch,
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+name+"?fieldManager=setup", controlplane.ApplyPatch,
		[]byte("---\n"+body)),
	)(t)
}

// snapshotUntil takes snapshots until one is complete and the log has the line.
func snapshotUntil(t *testing.T, recorder *cli, line string) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		cmd := recorder.command("snapshot", "--surface-only")
		_ = cmd.Run() // the exit code tells
		if cmd.ProcessState.ExitCode() == 0 && slices.Contains(outline(decode[app.Changes](recorder, 0, "log").Changes), line) {
			return
		}
	}
	t.Fatalf("no snapshot was complete with %q in the log:\n%s", line, recorder.run(0, "log"))
}

func TestCRDVersionSets(t *testing.T) {
	for _, release := range []string{"1.20", "1.29", "1.34"} {
		t.Run(release, func(t *testing.T) {
			cluster := controlplane.ForTest(t, release)
			recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
			applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1alpha1*")
			applyCRD(t, cluster.APIServer, "pans.a.example.com", "v1alpha2*")
			applyCRD(t, cluster.APIServer, "cups.b.example.com", "v1alpha3*", "v1beta1")
			applyCRD(t, cluster.APIServer, "jugs.c.example.com", "v1*", "v2alpha1")
			applyCRD(t, cluster.APIServer, "mugs.d.example.com", "v1api20241101*", "v1api20230501")
			recorder.run(0, "snapshot")
			for name, want := range map[string]string{
				"pots": "[v1alpha1] preferred v1alpha2, most stable v1alpha1 alpha, storage v1alpha1",
				"cups": "[v1beta1 v1alpha3] preferred v1beta1, most stable v1beta1 beta, storage v1alpha3",
				"mugs": "[v1api20230501 v1api20241101] preferred v1api20230501, most stable v1api20230501 unknown, storage v1api20241101",
			} {
				r := decode[app.Versions](recorder, 0, "versions", name).Resources[0]
				if got := fmt.Sprintf(
					"%v preferred %s, most stable %s %s, storage %s",
					r.Served,
					r.Preferred,
					r.MostStable,
					r.Stability,
					r.Storage,
				); got != want {
					t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
				}
			}
			if events := decode[app.Versions](recorder, 0, "versions", "Event").Resources; len(events) != 2 {
				t.Errorf("Event names %+v", events)
			}

			// Each snapshot follows its change at once, while discovery may still lag.
			applyCRD(t, cluster.APIServer, "jugs.c.example.com", "v1*-", "v2alpha1")
			recorder.run(0, "snapshot", "--surface-only")
			applyCRD(t, cluster.APIServer, "cups.b.example.com", "v1alpha3", "v1beta1*")
			recorder.run(0, "snapshot", "--surface-only")
			must(cluster.Client(controlplane.Admin, "setup/1").Do(t.Context(), http.MethodDelete,
				"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/pans.a.example.com", "", nil))(t)
			snapshotUntil(t, recorder, "resource-removed pans.a.example.com")
			want := []string{
				"preferred-version c.example.com", "most-stable-version jugs.c.example.com", "version-removed jugs.c.example.com v1",
				"storage-version cups.b.example.com", "stored-versions cups.b.example.com",
				"preferred-version a.example.com", "resource-removed pans.a.example.com", "version-removed pans.a.example.com v1alpha2",
			}
			if d := cmp.Diff(want, outline(decode[app.Changes](recorder, 0, "log").Changes)); d != "" {
				t.Error(d)
			}

			if again := decode[app.Recorded](
				recorder,
				0,
				"snapshot",
				"--surface-only",
				"--log-level=debug",
				"--log-format=json",
			); again.Appended {
				t.Errorf("an unchanged cluster was recorded again: %+v", again)
			}
			var traffic struct{ Requests int }
			if err := json.Unmarshal([]byte(recorder.stderr), &traffic); err != nil || release != "1.20" && traffic.Requests >= 10 {
				t.Errorf("an unchanged snapshot logged %s (%v), want under 10 requests", recorder.stderr, err)
			}
		})
	}
}

// aggregateMetrics registers an aggregated API, which answers 503 while the result is set.
func aggregateMetrics(t *testing.T, server *controlplane.APIServer) *atomic.Bool {
	var down atomic.Bool
	backend := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			http.Error(w, "down", http.StatusServiceUnavailable)
		case r.URL.Path == "/apis/metrics.example.com/v1beta1":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "metrics.example.com/v1beta1",
				"resources": [{"name": "nodes", "kind": "NodeMetrics", "verbs": ["get", "list"]}]}`)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(backend.Close)
	controlplane.Check(t, server.Aggregate(t.Context(), "metrics.example.com", "v1beta1", backend.Listener.Addr().(*net.TCPAddr).Port))
	return &down
}

func TestAnAggregatedAPIThatIsDownIsUnavailable(t *testing.T) {
	for _, release := range []string{"1.24", "1.33"} {
		t.Run(release, func(t *testing.T) {
			cluster := controlplane.ForTest(t, release)
			recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
			recorder.run(0, "snapshot")
			down := aggregateMetrics(t, cluster.APIServer)
			snapshotUntil(t, recorder, "resource-added nodes.metrics.example.com")
			recorder.run(0, "snapshot", "--label", "up")

			// The aggregator looks again within a minute, or at once after a restart.
			down.Store(true)
			controlplane.Check(t, cluster.Upgrade(t.Context(), release))
			applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1*")
			recorder.run(3, "snapshot")
			if got := decode[app.Versions](recorder, 0, "versions", "NodeMetrics").Resources[0]; !slices.Equal(
				got.Unavailable,
				got.Served,
			) {
				t.Errorf("while it is down: %+v", got)
			}
			down.Store(false)
			controlplane.Check(t, cluster.Upgrade(t.Context(), release))
			snapshotUntil(t, recorder, "available metrics.example.com v1beta1")
			want := []string{
				"resource-added pots.a.example.com", "version-added pots.a.example.com v1",
				"unavailable metrics.example.com v1beta1", "available metrics.example.com v1beta1",
			}
			if d := cmp.Diff(want, outline(decode[app.Changes](recorder, 0, "log", "--since", "up").Changes)); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestARestartInventsNoChange(t *testing.T) {
	for _, release := range []string{"1.21", "1.25", "1.29", "1.34"} {
		t.Run(release, func(t *testing.T) {
			cluster := controlplane.ForTest(t, release)
			recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
			recorder.run(0, "snapshot", "--surface-only")
			for i := range 40 {
				applyCRD(t, cluster.APIServer, fmt.Sprintf("pots.g%d.example.com", i), "v1*", "v1beta1")
			}
			aggregateMetrics(t, cluster.APIServer)
			snapshotUntil(t, recorder, "resource-added nodes.metrics.example.com")
			recorder.run(0, "snapshot", "--label", "before")

			// Snapshots begin the moment the port opens, long before the server is ready.
			for range 2 {
				restarted := make(chan error)
				go func() { restarted <- cluster.Upgrade(t.Context(), release) }()
				for waiting := true; waiting; {
					select {
					case err := <-restarted:
						controlplane.Check(t, err)
						waiting = false
					default:
						_ = recorder.command("snapshot", "--surface-only").Run() // it fails while the server is down
					}
				}
			}
			snapshotUntil(t, recorder, "resource-added nodes.metrics.example.com")
			for _, change := range decode[app.Changes](recorder, 0, "log", "--since", "before").Changes {
				if change.Type != diff.Unavailable && change.Type != diff.Available {
					t.Errorf("invented: %+v", change)
				}
			}
		})
	}
}

func TestUnreadableCRDsAreUnknown(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.32")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1*", "v1beta1", "v1alpha1-")
	applyCRD(t, cluster.APIServer, "pans.a.example.com", "v1*-")
	recorder.run(0, "snapshot")
	if out := recorder.run(3, "snapshot", "--surface-only", "--as", string(controlplane.Nobody)); !strings.Contains(out, "forbidden") {
		t.Errorf("the gap is not named:\n%s", out)
	}
	if got := decode[app.Versions](recorder, 0, "versions", "pots").Resources[0]; got.Storage != "v1" {
		t.Errorf("what was known is lost: %+v", got)
	}
	recorder.run(0, "snapshot")
	if changes := decode[app.Changes](recorder, 0, "log").Changes; len(changes) > 0 {
		t.Errorf("invented: %q", outline(changes))
	}
}
