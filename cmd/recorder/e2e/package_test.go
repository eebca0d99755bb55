//go:build e2e

package e2e

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"recorder/cmd/recorder/internal/controlplane"
)

// packageArchive builds this machine's archive with the project's own settings, and returns the folder that it unpacks to.
func packageArchive(t *testing.T, checkout string) string {
	dir := t.TempDir()
	config := chartReadYAML[map[string]any](t, filepath.Join(checkout, ".goreleaser.yaml"))
	build := config["builds"].([]any)[0].(map[string]any)
	config["dist"], build["goos"], build["goarch"] = filepath.Join(dir, "dist"), []string{runtime.GOOS}, []string{runtime.GOARCH}
	text, err := yaml.Marshal(config)
	controlplane.Check(t, err)
	controlplane.Check(t, os.WriteFile(filepath.Join(dir, "host.yaml"), text, 0o600))
	packageRun(t, checkout, controlplane.ToolForTest(t, "goreleaser"), "release", "--snapshot", "--config", filepath.Join(dir, "host.yaml"))

	archives, _ := filepath.Glob(filepath.Join(dir, "dist", "*.tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("want one archive, got %q", archives)
	}
	packageRun(t, dir, "tar", "-xzf", archives[0])
	return filepath.Join(dir, strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz"))
}

func packageRun(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	chartOutput(t, cmd)
}

func wantNotices(t *testing.T, program, path string) {
	info, err := buildinfo.ReadFile(program)
	controlplane.Check(t, err)
	notices, err := os.ReadFile(path)
	controlplane.Check(t, err)
	for _, module := range info.Deps {
		if !strings.Contains(string(notices), "= "+module.Path+" "+module.Version+": ") {
			t.Errorf("the notices lack %s", module.Path)
		}
	}
}

func TestPackagesWorkOutsideTheCheckout(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	controlplane.Check(t, err)
	unpacked := packageArchive(t, checkout)
	server := controlplane.ForTest(t, "1.34")
	// use runs a command line as a new user, whose PATH has one more folder.
	use := func(t *testing.T, folder string, command ...string) func(...string) string {
		user := newCLI(t, server.Kubeconfig(controlplane.Admin))
		user.env = append(user.env, "PATH="+folder+string(os.PathListSeparator)+os.Getenv("PATH"))
		run := func(args ...string) string {
			t.Helper()
			cmd := exec.Command(command[0], append(command[1:], args...)...)
			cmd.Dir, cmd.Env = user.dir, user.env
			return chartOutput(t, cmd)
		}
		if demo := run("demo"); !strings.Contains(demo, "BLOCKED") {
			t.Errorf("the demo shows no verdict:\n%s", demo)
		}
		run("snapshot")
		if versions := run("versions", "cronjobs"); !strings.Contains(versions, "batch (preferred: v1)") {
			t.Errorf("the snapshot has no CronJobs:\n%s", versions)
		}
		return run
	}

	program := filepath.Join(unpacked, "recorder")
	t.Run("the archive", func(t *testing.T) {
		for _, name := range []string{"README.md", "LICENSE", "config.yaml", "docs/install.md"} {
			if _, err := os.Stat(filepath.Join(unpacked, name)); err != nil {
				t.Error(err)
			}
		}
		if info, err := buildinfo.ReadFile(program); err != nil || !strings.Contains(info.String(), "CGO_ENABLED=0") {
			t.Errorf("the binary is not static: %v\n%s", err, info)
		}
		wantNotices(t, program, filepath.Join(unpacked, "THIRD_PARTY_NOTICES.txt"))
		version := strings.Split(filepath.Base(unpacked), "_")[1]
		if output := use(t, unpacked, program)("version"); !strings.HasPrefix(output, "recorder "+version+",") {
			t.Errorf("want version %s, got %s", version, output)
		}
	})
	t.Run("the kubectl plugin", func(t *testing.T) {
		folder := t.TempDir()
		controlplane.Check(t, os.Symlink(program, filepath.Join(folder, "kubectl-recorder")))
		if help := use(
			t,
			folder,
			controlplane.ToolForTest(t, "kubectl"),
			"recorder",
		)(
			"report",
			"--help",
		); !strings.Contains(
			help,
			"kubectl recorder report",
		) {
			t.Errorf("the help does not name the plugin:\n%s", help)
		}
	})
	t.Run("go install from a clone", func(t *testing.T) {
		clone, folder := t.TempDir(), t.TempDir()
		packageRun(t, clone, "git", "clone", "file://"+checkout, ".")
		t.Setenv("GOBIN", folder)
		packageRun(t, clone, "go", "install", "./cmd/recorder")
		controlplane.Check(t, os.RemoveAll(clone))
		use(t, folder, filepath.Join(folder, "recorder"))
	})
}
