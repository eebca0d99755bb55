package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot/catalog"
)

// crd defines a kind whose versions are given as "NAME:TYPE", the type being that of its one field. The first is stored.
func crd(group, kind string, versions ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: %[1]ss.%[2]s}\n"+
		"spec:\n  group: %[2]s\n  scope: Namespaced\n  names: {kind: %[3]s, plural: %[1]ss}\n  versions:\n",
		strings.ToLower(kind), group, kind)
	for i, version := range versions {
		name, fieldType, _ := strings.Cut(version, ":")
		fmt.Fprintf(&text, "  - {name: %s, served: true, storage: %t, ", name, i == 0)
		fmt.Fprintf(&text, "schema: {openAPIV3Schema: {type: object, properties: {size: {type: %s}}}}}\n", fieldType)
	}
	return text.String()
}

// release commits one file to a repository among the clones, and tags it.
func release(t *testing.T, clones, repository, tag, text string) {
	t.Helper()
	folder := filepath.Join(clones, repository)
	if err := os.MkdirAll(filepath.Join(folder, "crds"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "crds", "all.yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	commit := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", tag}
	for _, args := range [][]string{{"init"}, {"add", "."}, commit, {"tag", tag}} {
		if _, err := clone(folder).git(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
}

var bakery = source{
	name: "bakery", repository: "example/bakery", since: "1.0", tagPrefix: "v", strayTags: []string{"v1.1.20"},
	groups: []string{"bakery.test"}, channels: onlyChannel("crds/*.yaml"),
}

// generated gives a line for each tag, form and breaking schema.
func generated(t *testing.T, from source, clones string) []string {
	t.Helper()
	out := t.TempDir()
	if err := generate(t.Context(), from, clones, out); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(out, from.name+".json"))
	var entries []catalog.Operator
	if err != nil || json.Unmarshal(text, &entries) != nil {
		t.Fatalf("%v: %s", err, text)
	}
	var lines []string
	for _, tag := range entries[0].Tags {
		lines = append(lines, tag.Name)
	}
	for _, kind := range entries[0].Kinds {
		for _, form := range kind.Forms {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(kind.Kind, " ", form.Since, " ", form.Served, " ", form.Storage)))
		}
		for _, schema := range kind.Schemas {
			if schema.Breaking {
				lines = append(lines, fmt.Sprint(kind.Kind, " breaks in ", schema.Since))
			}
		}
		if len(kind.WorseIn) > 0 {
			lines = append(lines, fmt.Sprint(kind.Kind, " is worse in ", kind.WorseIn))
		}
	}
	return lines
}

func TestTheNewestPatchOfEachMinorReleaseIsRead(t *testing.T) {
	clones := t.TempDir()
	tray, foreign := crd("old.bakery.test", "Tray", "v1:string"), crd("other.test", "Mill", "v1:string")
	for _, r := range []struct{ tag, text string }{
		{"v0.9.0", "not: read"},
		{"v1.0.10", crd("bakery.test", "Oven", "v1beta1:integer") + tray + foreign},
		{"v1.1.0", crd("bakery.test", "Oven", "v1beta1:number", "v1:string") + tray},
		{"v1.1.20", "not: read"},
		{"v1.2.0", crd("bakery.test", "Oven", "v1:string", "v1beta1:number")},
		{"v1.10.0", crd("bakery.test", "Oven", "v1:boolean")},
		{"v1.11.0-rc.1", "not: read"},
	} {
		release(t, clones, bakery.repository, r.tag, r.text)
	}
	want := []string{
		"v1.0.10", "v1.1.0", "v1.2.0", "v1.10.0",
		"Oven 1.0 [v1beta1] v1beta1", "Oven 1.1 [v1 v1beta1] v1beta1", "Oven 1.2 [v1 v1beta1] v1", "Oven 1.10 [v1] v1",
		"Oven breaks in 1.2", "Oven breaks in 1.10",
		"Tray 1.0 [v1] v1", "Tray 1.2 []",
	}
	if delta := cmp.Diff(want, generated(t, bakery, clones)); delta != "" {
		t.Error(delta)
	}
	release(t, clones, bakery.repository, "v1.11.0", "moved: elsewhere")
	if err := generate(t.Context(), bakery, clones, t.TempDir()); err == nil {
		t.Error("a release whose CRDs have moved passes for one that drops them all")
	}
}

func TestEarlierPatchesThatAreWorseAreNamed(t *testing.T) {
	clones := t.TempDir()
	for _, r := range []struct{ tag, text string }{
		{"v1.0.0", crd("bakery.test", "Oven", "v1:number", "v1beta1:number")},
		{"v1.1.0", crd("bakery.test", "Oven", "v1:number")},
		{"v1.1.1", crd("bakery.test", "Oven", "v1:integer", "v1beta1:number")},
		{"v1.1.2", "cannot: be read"},
		{"v1.1.9", crd("bakery.test", "Oven", "v1:number", "v1beta1:number", "v1alpha1:number")},
		{"v1.1.10", crd("bakery.test", "Oven", "v1:number", "v1beta1:number")},
	} {
		release(t, clones, bakery.repository, r.tag, r.text)
	}
	want := []string{"v1.0.0", "v1.1.10", "Oven 1.0 [v1 v1beta1] v1", "Oven is worse in [1.1.0 1.1.1 1.1.2]"}
	if delta := cmp.Diff(want, generated(t, bakery, clones)); delta != "" {
		t.Error(delta)
	}
}

func TestPinnedReleasesOfOtherRepositoriesAreRead(t *testing.T) {
	clones, pinning := t.TempDir(), bakery
	pinning.pins = "crds/all.yaml"
	const pin = "resources:\n- https://github.com/example/oven/releases/download/%s/oven.crds.yaml\n"
	release(t, clones, "example/oven", "v0.1.0", crd("bakery.test", "Oven", "v1beta1:string"))
	release(t, clones, "example/oven", "v0.2.0", crd("bakery.test", "Oven", "v1:string"))
	release(t, clones, bakery.repository, "v1.0.0", fmt.Sprintf(pin, "v0.1.0"))
	if delta := cmp.Diff([]string{"v1.0.0", "Oven 1.0 [v1beta1] v1beta1"}, generated(t, pinning, clones)); delta != "" {
		t.Error(delta)
	}
	release(t, clones, bakery.repository, "v1.1.0", fmt.Sprintf(pin, "v0.3.0"))
	if err := generate(t.Context(), pinning, clones, t.TempDir()); err == nil || !strings.Contains(err.Error(), "v0.3.0") {
		t.Errorf("a pinned release that the clones lack: %v", err)
	}
}
