package rendering_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/files"
	"recorder/snapshot/rendering"
	"recorder/snapshot/usage/manifests"
)

var base = tree{
	"base/kustomization.yaml": "resources: [all.yaml]\n",
	"base/all.yaml":           "# two\n" + pod("web") + "---\n" + object("batch/v1beta1", "CronJob", "sweep"),
}

// overlay returns the base with an overlay that has these further lines.
func overlay(more string) tree {
	return base.with(tree{"prod/kustomization.yaml": "namespace: prod\nresources:\n- ../base\n" + more})
}

var (
	built   = lines("base/all.yaml:2 v1 prod/web", "base/all.yaml:7 batch/v1beta1 prod/sweep")
	unbuilt = lines("base/all.yaml:2 v1 web", "base/all.yaml:7 batch/v1beta1 sweep")
)

func TestKustomizationsAreBuiltFromTheirRoots(t *testing.T) {
	const replaced = `patches:
- target: {kind: CronJob}
  patch: |
    - {op: replace, path: /apiVersion, value: batch/v1}
    - {op: replace, path: /metadata, value: {name: other}}
`
	oldPatch := object("extensions/v1beta1", "Ingress", "old")
	play(t, map[string]scene{
		"a base is not built alone":     {files: overlay(""), manifests: built},
		"a base outside the path given": {files: overlay(""), paths: lines("prod"), manifests: built},
		"a base that nothing includes":  {files: base, manifests: unbuilt},
		"files that a glob names":       {files: overlay(""), paths: lines("*/*.yaml"), manifests: unbuilt},
		"an excluded kustomization":     {files: overlay(""), exclude: lines("kustomization.yaml"), manifests: unbuilt},
		"an excluded base": {
			files: overlay("- a.yaml\n").with(tree{"prod/a.yaml": pod("a")}), exclude: lines("base"),
			manifests: lines("prod/a.yaml:1 v1 prod/a"),
		},
		"overlays that build alike": {
			files: overlay("").with(tree{"prod2/Kustomization": "namespace: prod\nbases: [../base]\n"}), manifests: built,
		},
		"a patch changes the version and the name": {
			files: overlay(replaced), manifests: lines(built[0], "base/all.yaml:7 batch/v1 prod/other"),
		},
		"a patch deletes an object": {
			files: overlay("patchesStrategicMerge: [no.yaml]\n").with(tree{
				"prod/no.yaml": object("batch/v1beta1", "CronJob", "sweep") + "$patch: delete\n",
			}),
			manifests: built[:1],
		},
		"a component and a generator": {
			files: overlay("components: [../extra]\n" +
				"configMapGenerator: [{name: c, files: [a=c.yaml], options: {disableNameSuffixHash: true}}]\n").
				with(tree{"extra/kustomization.yml": "kind: Component\nresources: [p.yaml]\n", "extra/p.yaml": pod("p"),
					"prod/c.yaml": pod("x")}),
			manifests: lines(built[0], built[1], "prod/kustomization.yaml:0 v1 prod/c", "extra/p.yaml:1 v1 prod/p"),
		},
		"a list, JSON and empty documents": {
			files: tree{
				"kustomization.yaml": "namePrefix: x-\nresources: [list.yaml, one.json]\n",
				"list.yaml": "---\n# none\n---\napiVersion: v1\nkind: List\nitems:\n" +
					"- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n",
				"one.json": "{\n\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"b\"}}",
			},
			manifests: lines("list.yaml:7 v1 x-a", "one.json:2 v1 x-b"),
		},
		"files that nothing names": {
			files: overlay("").with(tree{
				"prod/old.yaml": oldPatch, "prod/broken.yaml": pod("[a"), "prod/patches/old.yaml": oldPatch,
				"prod/jobs/job.yaml": pod("job"),
			}),
			manifests: append(lines("prod/jobs/job.yaml:1 v1 job"), built...),
			unused:    lines("prod/old.yaml:1 extensions/v1beta1 old", "prod/patches/old.yaml:1 extensions/v1beta1 old"),
		},
		"a kustomization that names no file": {
			files: tree{"kustomization.yaml": "namespace: a\n", "a.yaml": pod("a")}, manifests: lines("a.yaml:1 v1 a"),
		},
		"Flux's kind in a file of that name": {
			files:     tree{"kustomization.yaml": object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps")},
			manifests: lines("kustomization.yaml:1 kustomize.toolkit.fluxcd.io/v1 apps"),
		},
	})
}

func TestBadKustomizationIsNamedAndTheRestIsRead(t *testing.T) {
	const at = "prod/kustomization.yaml"
	outside := tree{"../secret/kustomization.yaml": "resources: [a.yaml]\n", "../secret/a.yaml": pod("hunter2")}
	play(t, map[string]scene{
		"a missing file": {files: overlay("- gone.yaml\n"), manifests: built, problems: lines(at + ":4: gone.yaml is missing")},
		"a cycle": {
			files:     overlay("").with(tree{"base/kustomization.yaml": "resources: [all.yaml, ../prod]\n"}),
			manifests: unbuilt, problems: lines(at + ":3: ../base is part of a cycle"),
		},
		"a base outside": {
			files: overlay("- ../../secret\n").with(outside), manifests: built, problems: lines(at + ":4: ../../secret is outside"),
		},
		"a link that leads outside": {
			files:     overlay("- a.txt\n").with(outside).with(tree{"prod/a.txt": "->../../secret/a.yaml"}),
			manifests: built, problems: lines(at + ":4: a.txt is outside"),
		},
		"a transformer that reads outside": {
			files: overlay("transformers: [t.yaml]\n").with(outside).with(tree{
				"prod/t.yaml": object("builtin", "PatchTransformer", "t") + "path: ../../secret/a.yaml\n",
			}),
			manifests: unbuilt, problems: lines(at + ": cannot be built, as it names a file outside"),
		},
		"a chart to inflate": {
			files: overlay("helmCharts:\n- name: redis\n"), manifests: built, problems: lines(at + ":5: redis is a chart"),
		},
		"an unknown field": {
			files: overlay("resorces: []\n"), manifests: unbuilt,
			problems: lines(at + `: not a valid kustomization (unknown field "resorces")`),
		},
		"a patch with no target": {
			files: overlay("patches: [{path: p.yaml}]\n").with(tree{"prod/p.yaml": pod("other") + "data: hunter2\n"}), manifests: unbuilt,
			problems: lines(at + ": cannot be built, as a patch matches no object"),
		},
		"a bad secret": {
			files: overlay("secretGenerator: [{name: s, literals: [hunter2]}]\n"), manifests: unbuilt,
			problems: lines(at + ": cannot be built"),
		},
		"a broken manifest": {
			files: overlay("- a.yaml\n").with(tree{"prod/a.yaml": pod("[hunter2")}), manifests: unbuilt,
			problems: lines(at+": cannot be built, as a file is not valid YAML", "prod/a.yaml:4: not valid YAML"),
		},
	})
}

func TestBuildPastItsLimitEnds(t *testing.T) {
	// Each level holds the one below twice.
	doubling := tree{"0/kustomization.yaml": "resources: [a.yaml]\n", "0/a.yaml": pod("a")}
	for level := 1; level <= 30; level++ {
		doubling[fmt.Sprintf("%d/kustomization.yaml", level)] = fmt.Sprintf("resources: [../%da, ../%[1]db]\n", level)
		for _, side := range lines("a", "b") {
			doubling[fmt.Sprintf("%d%s/kustomization.yaml", level, side)] = fmt.Sprintf("namePrefix: %s\nresources: [../%d]\n",
				side, level-1)
		}
	}
	play(t, map[string]scene{
		"its own": {
			files: doubling, limits: rendering.Limits{Build: 100 * time.Millisecond}, manifests: lines("0/a.yaml:1 v1 a"),
			problems: lines("30/kustomization.yaml: takes more than the limit of 100ms"),
		},
		"that of all": {
			files: doubling, limits: rendering.Limits{Total: 100 * time.Millisecond}, manifests: lines("0/a.yaml:1 v1 a"),
			problems: lines("30/kustomization.yaml: not rendered within the limit of 100ms for all"),
		},
	})
}

func TestNothingIsFetchedOrRun(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	programs := t.TempDir()
	ran := filepath.Join(programs, "ran")
	for _, name := range lines("git", "helm", "plugin") {
		if err := os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\n: >"+ran+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", programs)
	const at = "prod/kustomization.yaml"
	function := "  annotations:\n    config.kubernetes.io/function: 'exec: {path: " + filepath.Join(programs, "plugin") + "}'\n"
	withSettings := func(settings string) tree {
		return overlay("generators: [s.yaml]\n").with(tree{"prod/s.yaml": settings})
	}
	play(t, map[string]scene{
		"a remote file": {
			files: overlay("- " + server.URL + "/a.yaml?token=hunter2\n"), manifests: built,
			problems: lines(at + ":4: " + server.URL + "/a.yaml is remote"),
		},
		"a remote base": {
			files: overlay("- ssh://me:hunter2@" + server.Listener.Addr().String() + "/a/b//c\n"), manifests: built,
			problems: lines(at + ":4: ssh://127"),
		},
		"a remote file in a generator's settings": {
			files: withSettings(object("builtin", "ConfigMapGenerator", "g") + "files: ['a=" + server.URL + "/a']\n"), manifests: unbuilt,
			problems: lines(at + ": cannot be built, as it names a remote file"),
		},
		"a chart in a generator's settings": {
			files: withSettings(object("builtin", "HelmChartInflationGenerator", "g") + "name: a\n"), manifests: unbuilt,
			problems: lines(at + ": cannot be built, as it needs the helm program"),
		},
		"a plugin": {
			files: withSettings(object("example.com/v1", "Plugin", "g") + function), manifests: unbuilt,
			problems: lines(at + ": cannot be built, as it needs a plugin"),
		},
		"a chart's schema and dependency": {
			files: shop.with(tree{
				"shop/values.schema.json": `{"$ref": "` + server.URL + `/schema.json"}`,
				"shop/Chart.yaml": chartOf("shop") +
					"dependencies: [{name: db, version: 1.0.0, repository: '" + server.URL + "'}]\n",
			}),
			manifests: lines(shopPod), problems: lines("shop/Chart.yaml: the dependency db is not in charts/"),
		},
	})
	if _, err := os.Stat(ran); err == nil || requests.Load() > 0 {
		t.Errorf("ran a program: %t; made %d requests", err == nil, requests.Load())
	}
}

func TestBuiltObjectHasItsOwnBodyAndTheLineOfItsSource(t *testing.T) {
	const source = "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  annotations: &shared {a: b}\n" +
		"spec:\n  copy: *shared\n  text: |2\n     x\n"
	tree{"kustomization.yaml": "namespace: prod\nresources: [a.yaml]\n", "a.yaml": source}.enter(t)
	want := map[string]any{
		"apiVersion": "v1", "kind": "Pod",
		"metadata": map[string]any{"name": "a", "namespace": "prod", "annotations": map[string]any{"a": "b"}},
		"spec":     map[string]any{"copy": map[string]any{"a": "b"}, "text": " x\n"},
	}
	var body map[string]any
	var line int
	read(t, manifests.Options{Renderer: rendererFor(25), Visit: func(d *files.Document, _ *snapshot.Manifest) error {
		body, line = d.Object(), d.Line
		return nil
	}}, ".")
	if diff := cmp.Diff(want, body); diff != "" || line != 2 {
		t.Errorf("line %d; %s", line, diff)
	}
}
