//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
)

func TestClustersWithOneContextNameKeepTheirOwnHistories(t *testing.T) {
	first, second := controlplane.ForTest(t, "1.24"), controlplane.ForTest(t, "1.24")
	recorder := newCLI(t, os.DevNull)
	recorder.db = ""
	kubeconfig := func(name string, server *controlplane.ControlPlane, change func(*api.Cluster)) string {
		config, err := clientcmd.LoadFromFile(server.Kubeconfig(controlplane.Admin))
		controlplane.Check(t, err)
		current := config.Contexts[config.CurrentContext]
		config.CurrentContext, config.Contexts = "default", map[string]*api.Context{"default": current}
		change(config.Clusters[current.Cluster])
		path := filepath.Join(recorder.dir, name)
		controlplane.Check(t, clientcmd.WriteToFile(*config, path))
		return "--kubeconfig=" + path
	}
	prod, staging := kubeconfig("prod", first, func(*api.Cluster) {}), kubeconfig("staging", second, func(*api.Cluster) {})
	moved := kubeconfig("moved", first, func(c *api.Cluster) { c.Server += "/" })
	tunnel := kubeconfig("tunnel", second, func(c *api.Cluster) { c.Server = first.URL() })
	record := func(args ...string) string {
		return decode[app.Recorded](recorder, 0, append(args, "snapshot", "--surface-only")...).History
	}
	wantNoHistory := func(kubeconfig string) {
		t.Helper()
		recorder.run(2, kubeconfig, "report", "--skip", "audit")
		if !strings.Contains(recorder.stderr, "no history") {
			t.Errorf("%s: %s", kubeconfig, recorder.stderr)
		}
	}

	// The first release named a history after the context alone.
	plain := filepath.Join(recorder.dir, ".local", "state", "recorder", "default.db")
	record(prod, "--db", plain)
	recorder.run(0, prod, "versions")
	wantNoHistory(staging)
	if path := record(prod); path != plain {
		t.Errorf("prod records into %s, want %s", path, plain)
	}
	wantNoHistory(tunnel)
	if path := record(staging); path == plain {
		t.Errorf("staging records into %s too", path)
	}
	recorder.run(0, staging, "versions")

	wantNoHistory(moved)
	if path := record(moved); path != plain {
		t.Errorf("at its new address, prod records into %s, want %s", path, plain)
	}
	recorder.run(0, moved, "versions")
	recorder.run(0, prod, "versions")
}
