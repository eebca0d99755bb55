package rendering_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
	"recorder/snapshot/rendering"
	"recorder/snapshot/usage/manifests"
)

// tree holds files by their paths. Content that starts with "->" makes a link.
type tree map[string]string

func (contents tree) with(other tree) tree {
	all := maps.Clone(contents)
	maps.Copy(all, other)
	return all
}

// enter writes the files into a new repository, and makes that the working directory.
func (contents tree) enter(t *testing.T) {
	t.Helper()
	top := filepath.Join(t.TempDir(), "repository")
	for name, content := range contents.with(tree{".git/HEAD": ""}) {
		name = filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(name), 0o750)
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			err = errors.Join(err, os.Symlink(target, name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(top)
}

func object(apiVersion, kind, name string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", apiVersion, kind, name)
}

func pod(name string) string { return object("v1", "Pod", name) }

func rendererFor(release snapshot.Minor) *rendering.Renderer {
	return &rendering.Renderer{Cluster: func() (snapshot.Surface, error) { return lifecycle.Project(snapshot.NewSurface(), release), nil }}
}

func read(t *testing.T, options manifests.Options, paths ...string) manifests.Result {
	t.Helper()
	result, err := manifests.Read(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func listed(all []snapshot.Manifest) []string {
	var lines []string
	for _, m := range all {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", filepath.ToSlash(m.File), m.Line, m.APIVersion, m.ObjectName))
	}
	return lines
}

// scene is a repository and what reading it gives. Each of problems is the start of one.
type scene struct {
	files                       tree
	paths, exclude              []string
	limits                      rendering.Limits
	manifests, unused, problems []string
}

func play(t *testing.T, scenes map[string]scene) {
	t.Helper()
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) {
			s.files.enter(t)
			renderer := rendererFor(25)
			renderer.Limits = s.limits
			if s.paths == nil {
				s.paths = []string{"."}
			}
			got := read(t, manifests.Options{Renderer: renderer, Exclude: s.exclude}, s.paths...)
			if diff := cmp.Diff([][]string{s.manifests, s.unused}, [][]string{listed(got.Manifests), listed(got.Unused)}); diff != "" {
				t.Error(diff)
			}
			if len(got.Problems) != len(s.problems) || strings.Contains(fmt.Sprint(got.Problems), "hunter2") {
				t.Fatalf("got %q\nwant %q", got.Problems, s.problems)
			}
			for i, want := range s.problems {
				if !strings.HasPrefix(filepath.ToSlash(got.Problems[i].Error()), want) {
					t.Errorf("got %s\nwant %s", got.Problems[i], want)
				}
			}
		})
	}
}

func lines(each ...string) []string { return each }
