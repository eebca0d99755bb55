//go:build e2e && lab

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot/lifecycle"
)

func publicCRDs(release string) string {
	return filepath.Join(os.Getenv("RECORDER_LAB"), "crds", release+".yaml")
}

func TestPublicOperatorUpgrades(t *testing.T) {
	const flux, istio, gateway = ".source.toolkit.fluxcd.io", ".networking.istio.io", ".gateway.networking.k8s.io"
	for _, test := range []struct {
		from, to    string
		want, never []string
	}{
		{"flux-source-v0.36.0", "flux-source-v1.0.0", []string{
			"preferred-version " + flux[1:], "version-added gitrepositories" + flux + " v1", "storage-version gitrepositories" + flux,
			"version-deprecated gitrepositories" + flux + " v1beta1", "version-deprecated gitrepositories" + flux + " v1beta2",
		}, []string{"most-stable-version buckets", "most-stable-version helm", "version-removed"}},
		{
			"flux-source-v1.6.0", "flux-source-v1.7.0", []string{"version-removed buckets" + flux + " v1beta1"},
			[]string{"version-removed buckets" + flux + " v1beta2"},
		},
		{
			"flux-source-v1.7.0", "flux-source-v1.8.0", []string{"version-removed ocirepositories" + flux + " v1beta2"},
			[]string{"preferred-version"},
		},
		{"istio-v1.15.0", "istio-v1.22.0", []string{"preferred-version " + istio[1:], "most-stable-version gateways" + istio},
			[]string{"most-stable-version envoyfilters", "most-stable-version proxyconfigs", "version-removed"}},
		{
			"gateway-api-v0.6.0", "gateway-api-v0.8.0", []string{"version-removed httproutes" + gateway + " v1alpha2"},
			[]string{"version-removed tcproutes"},
		},
		{"gateway-api-v1.1.0", "gateway-api-v1.2.0", []string{
			"version-removed grpcroutes" + gateway + " v1alpha2", "version-removed referencegrants" + gateway + " v1alpha2",
		}, []string{"resource-removed"}},
		{"knative-serving-v0.22.0", "knative-serving-v0.23.0", []string{"schema services.serving.knative.dev v1"}, []string{"version-"}},
	} {
		t.Run(test.to, func(t *testing.T) {
			recorder := newCLI(t, "")
			recorder.run(0, "snapshot", "--from", publicCRDs(test.from))
			recorder.run(0, "snapshot", "--from", publicCRDs(test.to))
			got := outline(decode[app.Changes](recorder, 0, "diff", "--since", "@1").Changes)
			for _, want := range test.want {
				if !slices.Contains(got, want) {
					t.Errorf("no %q among %q", want, got)
				}
			}
			for _, line := range got {
				if slices.ContainsFunc(test.never, func(never string) bool { return strings.HasPrefix(line, never) }) {
					t.Errorf("invented: %s", line)
				}
			}
		})
	}
}

func TestPublicCRDsEqualWhatAServerMakesOfThem(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.34")
	kubectl := func(args ...string) {
		t.Helper()
		args = append([]string{"--kubeconfig", cluster.Kubeconfig(controlplane.Admin), "--cache-dir", t.TempDir()}, args...)
		if out, err := exec.Command(controlplane.ToolForTest(t, "kubectl"), args...).CombinedOutput(); err != nil {
			t.Fatalf("kubectl %v: %v\n%s", args, err, out)
		}
	}
	paths := must(filepath.Glob(publicCRDs("*")))(t)
	if len(paths) == 0 {
		t.Fatal("RECORDER_LAB holds no CRDs")
	}
	for _, path := range paths {
		kubectl("create", "--validate=false", "-f", path)
		fromFile, live := newCLI(t, ""), newCLI(t, cluster.Kubeconfig(controlplane.Admin))
		fromFile.run(0, "diff", "--fail-on", "change", path, path)
		fromFile.run(0, "snapshot", "--from", path)
		live.run(0, "snapshot", "--surface-only")
		for _, change := range decode[app.Changes](fromFile, 0, "diff", "--against", live.db).Changes {
			if !lifecycle.HasGroup(change.Group) {
				t.Errorf("%s: %+v", filepath.Base(path), change)
			}
		}
		kubectl("delete", "crd", "--all")
	}
}
