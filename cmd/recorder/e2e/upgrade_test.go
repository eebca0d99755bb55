//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff"
	"recorder/snapshot"
)

// must ends the test on an error, as in must(server.Served(ctx))(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		controlplane.Check(t, err)
		return value
	}
}

func changedAPIs(changes []diff.Change, kind diff.Type) []snapshot.API {
	var apis []snapshot.API
	for _, change := range changes {
		if change.Type == kind {
			apis = append(apis, change.API())
		}
	}
	slices.SortFunc(apis, snapshot.API.Compare)
	return apis
}

func onlyIn(these, others []snapshot.API) []snapshot.API {
	var only []snapshot.API
	for _, api := range these {
		if !slices.Contains(others, api) {
			only = append(only, api)
		}
	}
	slices.SortFunc(only, snapshot.API.Compare)
	return only
}

// outline writes each change as "type resource.group version".
func outline(changes []diff.Change) []string {
	var lines []string
	for _, c := range changes {
		lines = append(
			lines,
			strings.Join(strings.Fields(fmt.Sprint(c.Type, " ", strings.TrimPrefix(c.ResourceID().String(), "."), " ", c.Version)), " "),
		)
	}
	return lines
}

func TestRealUpgrades(t *testing.T) {
	for _, test := range []struct {
		from, to string
		// doomed is an API that the upgrade removes, if it removes any.
		doomed snapshot.API
		want   []string
	}{
		{"1.20", "1.21", snapshot.API{}, []string{"preferred-version policy", "most-stable-version cronjobs.batch",
			"version-deprecated cronjobs.batch v1beta1"}},
		{
			"1.21", "1.22", snapshot.API{Group: "extensions", Version: "v1beta1", Resource: "ingresses"},
			[]string{"resource-moved ingresses.extensions"},
		},
		{
			"1.24", "1.25", snapshot.API{Group: "batch", Version: "v1beta1", Resource: "cronjobs"},
			[]string{"resource-removed podsecuritypolicies.policy"},
		},
		// Legacy discovery gives way to v2beta1, and that to v2. Neither is a change by itself.
		{
			"1.25", "1.29", snapshot.API{Group: "autoscaling", Version: "v2beta2", Resource: "horizontalpodautoscalers"},
			[]string{"preferred-version flowcontrol.apiserver.k8s.io"},
		},
		{"1.29", "1.30", snapshot.API{}, []string{"resource-added validatingadmissionpolicies.admissionregistration.k8s.io"}},
		{"1.31", "1.32", snapshot.API{Group: "flowcontrol.apiserver.k8s.io", Version: "v1beta3", Resource: "flowschemas"}, nil},
		{"1.33", "1.34", snapshot.API{}, []string{"resource-added deviceclasses.resource.k8s.io"}},
	} {
		t.Run(test.from+" to "+test.to, func(t *testing.T) {
			ctx, cluster := t.Context(), controlplane.ForTest(t, test.from)
			recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
			caller, path := cluster.Client(
				controlplane.Operator,
				"inventory/2.1",
			), "/apis/"+test.doomed.GroupVersion().
				String()+
				"/"+test.doomed.Resource
			before := must(cluster.Served(ctx))(t)
			for i := 0; i < 3 && test.doomed.Resource != ""; i++ {
				must(caller.Get(ctx, path))(t)
			}
			recorder.run(0, "snapshot")

			controlplane.Check(t, cluster.Upgrade(ctx, test.to))
			lastCall := time.Now()
			if test.doomed.Resource != "" {
				if _, err := caller.Get(ctx, path); controlplane.StatusCode(err) != http.StatusNotFound {
					t.Fatalf("%s after the upgrade: %v", path, err)
				}
			}
			recorder.run(0, "snapshot")
			after := must(cluster.Served(ctx))(t)
			recorder.run(0, "ingest", cluster.AuditLog())
			recorder.run(0, "ingest", cluster.AuditLog())

			changes := decode[app.Changes](recorder, 0, "diff", "--since", "last-upgrade").Changes
			if d := cmp.Diff(onlyIn(after, before), changedAPIs(changes, diff.VersionAdded)); d != "" {
				t.Errorf("added versions: %s", d)
			}
			if d := cmp.Diff(onlyIn(before, after), changedAPIs(changes, diff.VersionRemoved)); d != "" {
				t.Errorf("removed versions: %s", d)
			}
			for _, want := range append(test.want, "release") {
				if !slices.Contains(outline(changes), want) {
					t.Errorf("no %q among %q", want, outline(changes))
				}
			}
			if test.doomed.Resource == "" {
				return
			}
			removal := changes[slices.IndexFunc(changes,
				func(c diff.Change) bool { return c.Type == diff.VersionRemoved && c.API() == test.doomed })]
			i := slices.IndexFunc(removal.Clients, func(u diff.Usage) bool { return u.Agent == "inventory" })
			if i < 0 {
				t.Fatalf("the caller is not among %+v", removal.Clients)
			}
			if got := removal.Clients[i]; got.User != string(controlplane.Operator) || got.Requests != 4 ||
				got.LastSeen.Sub(lastCall).Abs() > time.Second {
				t.Errorf("got %+v, want 4 requests up to %s", got, lastCall)
			}
			if table := recorder.run(1, "diff", "--since", "last-upgrade", "--fail-on", "breaking"); !strings.Contains(table, "inventory") {
				t.Errorf("the table does not name the caller:\n%s", table)
			}
			if report := recorder.run(
				1,
				"report",
				"--target",
				"current",
			); !strings.Contains(
				report,
				"BLOCKER failing-calls: "+test.doomed.String(),
			) {
				t.Errorf("the calls that now fail do not block:\n%s", report)
			}
		})
	}
}

func TestOldAndNewServersInTurnAreOneUpgrade(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.31")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	upgraded := must(cluster.AddAPIServer(t.Context(), "1.32"))(t)
	for _, server := range []*controlplane.APIServer{upgraded, cluster.APIServer, upgraded, cluster.APIServer, upgraded} {
		recorder.run(0, "snapshot", "--surface-only", "--kubeconfig", server.Kubeconfig(controlplane.Admin))
	}
	releases := func() (count int, last diff.Change) {
		for _, change := range decode[app.Changes](recorder, 0, "log").Changes {
			if change.Type == diff.Release {
				count, last = count+1, change
			}
		}
		return count, last
	}
	log, net := decode[app.Changes](recorder, 0, "log"), decode[app.Changes](recorder, 0, "diff", "--since", "@1")
	if count, _ := releases(); count != 1 || !slices.Equal(outline(log.Changes), outline(net.Changes)) {
		t.Errorf("the log is not that of one upgrade: %q", outline(log.Changes))
	}

	recorder.run(0, "snapshot", "--surface-only")
	if count, last := releases(); count != 2 || !last.Unconfirmed {
		t.Errorf("a young rollback: %d release changes, the last %+v", count, last)
	}
	recorder.env = append(recorder.env, "RECORDER_SETTLING_TIME=1ms")
	if _, last := releases(); last.Unconfirmed || !strings.Contains(last.To, "1.31") {
		t.Errorf("a rollback that lasted: %+v", last)
	}
}

func TestAnEmulatedReleaseCounts(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.34", "--emulated-version=1.32")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	if got := decode[app.Recorded](recorder, 0, "snapshot").Observation.Release; got.Minor != 32 {
		t.Errorf("recorded %+v", got)
	}
}

func TestAFailedSnapshotLeavesTheHistoryAlone(t *testing.T) {
	cluster, other := controlplane.ForTest(t, "1.33"), controlplane.ForTest(t, "1.33")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	saved := must(os.ReadFile(recorder.db))(t)
	fails := func(advice string, args ...string) {
		t.Helper()
		if out := recorder.run(
			2,
			args...); out != "" || !strings.Contains(recorder.stderr, advice) ||
			strings.Count(recorder.stderr, "\n") != 1 {
			t.Errorf("%v printed %q and %q, want one line with %q", args, out, recorder.stderr, advice)
		}
		if !bytes.Equal(saved, must(os.ReadFile(recorder.db))(t)) {
			t.Fatalf("%v changed the history", args)
		}
	}
	fails("--db", "snapshot", "--kubeconfig", other.Kubeconfig(controlplane.Admin))
	fails("--db", "report", "--live", "--kubeconfig", other.Kubeconfig(controlplane.Admin))
	fails("log in again", "snapshot", "--token", "expired")
	fails("--context", "snapshot", "--context", "nowhere")
	cluster.StopAPIServer()
	fails("check that it is up", "snapshot")
}
