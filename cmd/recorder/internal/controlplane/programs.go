package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"recorder/snapshot"
)

// ErrMissing is returned when a program is not installed.
var ErrMissing = errors.New("not installed; run `make e2e`, or set RECORDER_TEST_BIN to the folder that has it")

// Tool returns the path of etcd, kubectl, helm, jq, prometheus, promtool or duckdb. The PATH comes last.
func Tool(name string) (string, error) {
	for _, dir := range append(folders("tools", "*"), os.Getenv("KUBEBUILDER_ASSETS")) {
		if program, ok := programIn(dir, name); ok {
			return program, nil
		}
	}
	if program, err := exec.LookPath(name); err == nil {
		return program, nil
	}
	return "", fmt.Errorf("%s is %w", name, ErrMissing)
}

func serverProgram(release, name string) (string, error) {
	if minor, err := snapshot.ParseMinor(release); err != nil || minor.String() != release {
		return "", fmt.Errorf("%q is not a minor release; write it like 1.24", release)
	}
	for _, dir := range folders(release, release+".*") {
		if program, ok := programIn(dir, name); ok {
			return program, nil
		}
	}
	// This folder holds one release, and its name need not say which.
	if program, ok := programIn(os.Getenv("KUBEBUILDER_ASSETS"), name); ok {
		if version, _ := exec.Command(program, "--version").Output(); strings.Contains(string(version), " v"+release+".") {
			return program, nil
		}
	}
	return "", fmt.Errorf("%s %s is %w", name, release, ErrMissing)
}

// folders lists the folder that install-servers fills, then those of setup-envtest
// whose version matches a pattern.
func folders(installed, envtestVersion string) []string {
	root := os.Getenv("RECORDER_TEST_BIN")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		root = filepath.Join(cache, "recorder-test")
	}
	dirs := []string{filepath.Join(root, installed, "bin")}
	for _, parent := range []string{root, filepath.Join(root, "k8s")} {
		matches, _ := filepath.Glob(filepath.Join(parent, envtestVersion+"-"+runtime.GOOS+"-"+runtime.GOARCH))
		dirs = append(dirs, matches...)
	}
	return dirs
}

func programIn(dir, name string) (string, bool) {
	program, err := exec.LookPath(filepath.Join(dir, name))
	return program, dir != "" && err == nil
}
