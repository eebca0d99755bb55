//go:build unix

package controlplane

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestServersAreFoundInEachLayout(t *testing.T) {
	const platform = "-" + runtime.GOOS + "-" + runtime.GOARCH
	for name, folder := range map[string]string{
		"as install-servers lays them out": "1.24/bin",
		"among setup-envtest's versions":   "1.24.2" + platform,
		"under setup-envtest's --bin-dir":  "k8s/1.24.2" + platform,
		"in KUBEBUILDER_ASSETS":            "assets",
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			t.Setenv("RECORDER_TEST_BIN", root)
			t.Setenv("KUBEBUILDER_ASSETS", filepath.Join(root, "assets"))
			want := filepath.Join(root, folder, "kube-apiserver")
			Check(t, os.MkdirAll(filepath.Dir(want), 0o700))
			Check(t, os.WriteFile(want, []byte("#!/bin/sh\necho Kubernetes v1.24.2\n"), 0o700))
			if got, err := serverProgram("1.24", "kube-apiserver"); got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
			if got, err := serverProgram("1.2", "kube-apiserver"); !errors.Is(err, ErrMissing) {
				t.Errorf("another release is found as %q, %v", got, err)
			}
		})
	}
}

// ending notes how a test was ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Skip(...any)  { e.how = "skip"; runtime.Goexit() }
func (e *ending) Fatal(...any) { e.how = "fail"; runtime.Goexit() }

func TestAMissingServerSkipsExceptInCI(t *testing.T) {
	t.Setenv("RECORDER_TEST_BIN", t.TempDir())
	t.Setenv("KUBEBUILDER_ASSETS", "")
	for _, test := range []struct{ ci, release, want string }{
		{"", "1.24", "skip"},
		{"true", "1.24", "fail"},
		{"", "1.24.3", "fail"},
	} {
		t.Setenv("CI", test.ci)
		end, done := &ending{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			ForTest(end, test.release)
		}()
		if <-done; end.how != test.want {
			t.Errorf("%+v ended with %q", test, end.how)
		}
	}
}
