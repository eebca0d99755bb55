//go:build e2e

package controlplane_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// servesDefaults checks a server and the lifecycle table against each other.
func servesDefaults(t *testing.T, server *controlplane.APIServer, release snapshot.Minor) {
	t.Helper()
	var want []snapshot.API
	for entry := range lifecycle.All() {
		if entry.ByDefault && entry.ServedAt(release) {
			want = append(want, entry.API)
		}
	}
	got, err := server.Served(t.Context())
	controlplane.Check(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-table +served):\n%s", release, diff)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func TestAClusterLivesThroughAnUpgrade(t *testing.T) {
	ctx := t.Context()
	c := controlplane.ForTest(t, "1.21")
	servesDefaults(t, c.APIServer, 21)
	controlplane.Check(t, c.StartControllers(ctx))

	client := c.Client(controlplane.Deployer, "shipper/1.0")
	controllersFurnish := func(namespace string) {
		t.Helper()
		_, err := client.Do(ctx, http.MethodPost, "/api/v1/namespaces", controlplane.YAML, []byte("metadata: {name: "+namespace+"}"))
		controlplane.Check(t, err)
		eventually(t, "the controllers", func() bool {
			_, err := client.Get(ctx, "/api/v1/namespaces/"+namespace+"/serviceaccounts/default")
			return err == nil
		})
	}
	controllersFurnish("before")

	controlplane.Check(t, c.Upgrade(ctx, "1.22"))
	servesDefaults(t, c.APIServer, 22)
	controllersFurnish("after")
	if _, err := client.Get(ctx, "/apis/extensions/v1beta1/ingresses"); controlplane.StatusCode(err) != http.StatusNotFound {
		t.Errorf("a removed version answers with %v", err)
	}

	old, err := c.AddAPIServer(ctx, "1.21")
	controlplane.Check(t, err)
	c.StopAPIServer()
	if _, err := client.Get(ctx, "/version"); err == nil {
		t.Error("a stopped server answers")
	}
	servesDefaults(t, old, 21)
	_, err = old.Client(controlplane.Person, "visitor/2.0").Get(ctx, "/api/v1/namespaces/before")
	controlplane.Check(t, err)

	for path, want := range map[string][]bool{c.AuditLog(): {true, false}, old.AuditLog(): {false, true}} {
		log, err := os.ReadFile(path)
		controlplane.Check(t, err)
		got := []bool{strings.Contains(string(log), "shipper/1.0"), strings.Contains(string(log), "visitor/2.0")}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the first and second server's client: %v, want %v", path, got, want)
		}
	}
}

func TestTheNewestRelease(t *testing.T) {
	ctx := t.Context()
	c := controlplane.ForTest(t, "1.34")
	servesDefaults(t, c.APIServer, 34)
	controlplane.Check(t, c.StartControllers(ctx))

	t.Run("gives each kubeconfig its identity and rights", func(t *testing.T) {
		account, err := c.ServiceAccountKubeconfig(ctx, "default", "scanner")
		controlplane.Check(t, err)
		for kubeconfig, want := range map[string]string{
			c.Kubeconfig(controlplane.Operator): "kube-system",
			c.Kubeconfig(controlplane.Nobody):   `User "nobody" cannot list`,
			account:                             `User "system:serviceaccount:default:scanner" cannot list`,
		} {
			kubectl := exec.Command(
				controlplane.ToolForTest(t, "kubectl"),
				"--kubeconfig",
				kubeconfig,
				"get",
				"--raw",
				"/api/v1/namespaces",
			)
			if out, _ := kubectl.CombinedOutput(); !strings.Contains(string(out), want) {
				t.Errorf("%s gives %s, want %s", kubeconfig, out, want)
			}
		}
	})

	t.Run("reaches an aggregated API on loopback", func(t *testing.T) {
		backend := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/apis/probes.example/v1" {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", controlplane.JSON)
			_, _ = io.WriteString(w, `{"groupVersion": "probes.example/v1", "resources": [{"name": "probes", "kind": "Probe"}]}`)
		}))
		defer backend.Close()
		controlplane.Check(t, c.Aggregate(ctx, "probes.example", "v1", backend.Listener.Addr().(*net.TCPAddr).Port))
		eventually(t, "the aggregated API", func() bool {
			served, _ := c.Served(ctx)
			return slices.Contains(served, snapshot.API{Group: "probes.example", Version: "v1", Resource: "probes"})
		})
	})

	t.Run("says why a server does not start", func(t *testing.T) {
		if _, err := c.AddAPIServer(ctx, "1.34", "--no-such-flag"); err == nil || !strings.Contains(err.Error(), "unknown flag") {
			t.Errorf("got %v", err)
		}
	})
}
