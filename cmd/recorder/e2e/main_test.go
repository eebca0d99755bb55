//go:build e2e

// Package e2e tests the built binary against real API servers. `make e2e` installs and runs them.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// binary is the path of the recorder under test.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "recorder-e2e")
	if err == nil {
		binary = filepath.Join(dir, "recorder")
		build := exec.Command("go", "build", "-o", binary, "..")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build recorder:", err)
		os.Exit(1)
	}
	m.Run()
	_ = os.RemoveAll(dir) // a leftover does not change the result
}

// cli runs the binary as one user, with a home and a history of its own.
type cli struct {
	t   testing.TB
	dir string
	db  string
	env []string
	// stderr is that of the last run.
	stderr string
}

func newCLI(t testing.TB, kubeconfig string) *cli {
	dir := t.TempDir()
	return &cli{t: t, dir: dir, db: filepath.Join(dir, "history.db"), env: []string{
		"HOME=" + dir, "KUBECONFIG=" + kubeconfig, "PATH=" + os.Getenv("PATH"),
	}}
}

func (c *cli) command(args ...string) *exec.Cmd {
	if c.db != "" {
		args = append([]string{"--db", c.db}, args...)
	}
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

// run returns standard output, and ends the test on any other exit code than the one wanted.
func (c *cli) run(wantExit int, args ...string) string {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := c.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	c.stderr = stderr.String()
	if code := cmd.ProcessState.ExitCode(); code != wantExit {
		c.t.Fatalf("recorder %s: exit %d (%v), want %d\n%s%s", strings.Join(args, " "), code, err, wantExit, &stdout, &stderr)
	}
	return stdout.String()
}

// decode runs a command with -o json.
func decode[T any](c *cli, wantExit int, args ...string) T {
	c.t.Helper()
	var document T
	if err := json.Unmarshal([]byte(c.run(wantExit, append(args, "-o", "json")...)), &document); err != nil {
		c.t.Fatalf("recorder %s: %v", strings.Join(args, " "), err)
	}
	return document
}
