package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/version"

	"recorder/snapshot"
)

const oldest snapshot.Minor = 16

// release is the source of one minor release: folders laid out as GROUP/VERSION/*.go.
type release struct {
	minor snapshot.Minor
	dirs  []string
}

// download fetches the modules of every release, oldest first.
func download() ([]release, error) {
	required, err := goModule("list", "-m", "-json", "k8s.io/api")
	if err != nil {
		return nil, err
	}
	parsed, err := version.ParseSemantic(required.Version)
	if err != nil {
		return nil, err
	}
	newest := snapshot.Minor(parsed.Minor())
	var releases []release
	for minor := oldest; minor <= newest; minor++ {
		tag := fmt.Sprintf("v0.%d.0", minor)
		switch minor {
		case oldest:
			tag = "v0.16.4" // there is no v0.16.0
		case newest:
			tag = required.Version
		}
		next := release{minor: minor}
		for _, source := range []struct{ module, apis string }{
			{"k8s.io/api", "."},
			{crdModule(minor), "pkg/apis"},
			{"k8s.io/kube-aggregator", "pkg/apis"},
		} {
			// Outside the module, so that go.sum does not gain the old releases.
			fetched, err := goModule("-C", os.TempDir(), "mod", "download", "-json", source.module+"@"+tag)
			if err != nil {
				return nil, err
			}
			next.dirs = append(next.dirs, filepath.Join(fetched.Dir, source.apis))
		}
		releases = append(releases, next)
	}
	return releases, nil
}

// crdModule names the module that declares CustomResourceDefinition in a release.
func crdModule(minor snapshot.Minor) string {
	if minor < 38 {
		return "k8s.io/apiextensions-apiserver"
	}
	return "k8s.io/apiextensions-api"
}

type module struct{ Version, Dir string }

func goModule(args ...string) (module, error) {
	var found module
	command := exec.Command("go", args...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return found, fmt.Errorf("%s: %w\n%s", command, err, out)
	}
	err = json.Unmarshal(out, &found)
	return found, err
}
