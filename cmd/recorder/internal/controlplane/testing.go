package controlplane

import (
	"errors"
	"os"
	"testing"
)

// ForTest starts a cluster that stops with the test, and shows the end of its logs if the test fails.
func ForTest(t testing.TB, release string, apiserverFlags ...string) *ControlPlane {
	t.Helper()
	c, err := Start(t.Context(), t.TempDir(), release, apiserverFlags...)
	Check(t, err)
	t.Cleanup(func() {
		c.Stop()
		for _, p := range c.processes() {
			if p != nil && t.Failed() {
				t.Log(p.tail())
			}
		}
	})
	return c
}

// ToolForTest is Tool, with its error given to Check.
func ToolForTest(t testing.TB, name string) string {
	t.Helper()
	program, err := Tool(name)
	Check(t, err)
	return program
}

// Check ends the test on an error. A missing program only skips it, unless CI is set.
func Check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
