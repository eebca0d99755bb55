package rendering_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"recorder/snapshot"
	"recorder/snapshot/rendering"
	"recorder/snapshot/usage/manifests"
	"recorder/snapshot/usage/manifests/manifeststest"
)

func chartOf(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

var shop = tree{
	"shop/Chart.yaml":             chartOf("shop"),
	"shop/values.yaml":            "name: web\npassword: hunter2\n",
	"shop/templates/NOTES.txt":    "kind: {{ .Chart.Name }}: [",
	"shop/templates/_helpers.tpl": `{{- define "name" }}{{ .Values.name }}{{ end }}`,
	"shop/templates/pod.yaml":     "{{- if .Values.name }}\n" + pod(`{{ include "name" . }}`) + "{{- end }}\n",
}

const shopPod = "shop/templates/pod.yaml:2 v1 web"

const budget = `{{- if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
apiVersion: policy/v1
{{- else }}
apiVersion: policy/v1beta1
{{- end }}
kind: PodDisruptionBudget
metadata:
  name: for-{{ .Capabilities.KubeVersion.Minor }}
`

func TestChartIsRenderedForTheTarget(t *testing.T) {
	shop.with(tree{"shop/templates/pod.yaml": budget}).enter(t)
	for release, want := range map[snapshot.Minor]string{20: ":4 policy/v1beta1 for-20", 25: ":2 policy/v1 for-25"} {
		got := read(t, manifests.Options{Renderer: rendererFor(release)}, ".")
		if diff := cmp.Diff(lines("shop/templates/pod.yaml"+want), listed(got.Manifests)); diff != "" {
			t.Error(diff, got.Problems)
		}
	}
}

func TestObjectsOfAChartPointAtTheirSources(t *testing.T) {
	const at = "shop/templates/all.yaml"
	db := tree{"db/Chart.yaml": chartOf("db"), "db/templates/pod.yaml": pod("{{ .Chart.Name }}")}
	needs := func(dependencies string) tree {
		return shop.with(tree{"shop/Chart.yaml": chartOf("shop") + "dependencies: " + dependencies + "\n"})
	}
	play(t, map[string]scene{
		"several in a template": {
			files: shop.with(tree{at: pod("{{ .Values.name }}-a") + "---\n{{- range until 2 }}\n---\n" + pod("{{ . }}-b") + "{{- end }}\n" +
				"---\n" + object(`{{ print "batch/v1" }}`, "Job", "c")}),
			manifests: lines(at+":1 v1 web-a", at+":8 v1 0-b", at+":8 v1 1-b", at+":14 batch/v1 c", shopPod),
		},
		"a marker that runs into its object": {
			files:     shop.with(tree{at: pod("a") + "---\n{{- if true -}}\n" + pod("b") + "{{- end }}\n"}),
			manifests: lines(at+":1 v1 a", at+":7 v1 b", shopPod),
		},
		"an object made of values has no line": {
			files:     shop.with(tree{at: `{{ dict "apiVersion" "v1" "kind" "Pod" "metadata" (dict "name" "a") | toYaml }}`}),
			manifests: lines(at+":0 v1 a", shopPod),
		},
		"a subchart under two aliases, and one turned off": {
			files: needs("[{name: db, version: 1.0.0, alias: a}, {name: db, version: 1.0.0, alias: b}," +
				" {name: x, condition: x.enabled}]").with(tree{
				"shop/values.yaml":                  "name: web\nx: {enabled: false}\n",
				"shop/charts/dir/Chart.yaml":        chartOf("db"),
				"shop/charts/dir/templates/db.yaml": pod("{{ .Chart.Name }}"),
			}),
			manifests: lines("shop/charts/dir/templates/db.yaml:1 v1 a", "shop/charts/dir/templates/db.yaml:1 v1 b", shopPod),
		},
		"a dependency in another folder": {
			files: needs("[{name: db, version: 1.0.0, repository: 'file://../db'}]").with(db), paths: lines("shop"),
			manifests: lines("db/templates/pod.yaml:1 v1 db", shopPod),
		},
		"a library, and files beside the templates": {
			files: shop.with(tree{
				"lib/Chart.yaml": chartOf("lib") + "type: library\n", "lib/templates/_a.yaml": pod("{{ .a }}"),
				"shop/files/inject.yaml": pod("{{ .a }}"), "shop/examples/a.yaml": pod("a"),
			}),
			manifests: lines(shopPod, "shop/examples/a.yaml:1 v1 a"),
		},
	})
}

func TestBadChartIsNamedAndTheRestIsRead(t *testing.T) {
	const at = "shop/templates/bad.yaml"
	bad := func(template, problem string) scene {
		return scene{files: shop.with(tree{at: "# bad\n" + template}), manifests: lines(shopPod), problems: lines(at + problem)}
	}
	limited := func(s scene, limits rendering.Limits) scene {
		s.limits = limits
		return s
	}
	other := func(contents tree, problem string) scene {
		return scene{files: shop.with(tree{"bad/Chart.yaml": chartOf("bad")}).with(contents), manifests: lines(shopPod),
			problems: lines(problem)}
	}
	needs := func(path string) tree {
		return tree{"bad/Chart.yaml": chartOf("bad") + "dependencies: [{name: x, repository: 'file://" + path + "'}]\n"}
	}
	play(t, map[string]scene{
		"a required value":       bad(`{{ required "set a host" .Values.host }}`, ":2: the template fails (set a host)"),
		"a value in the message": bad(`{{ fail .Values.password }}`, ":2: the template fails; give"),
		"a missing map":          bad(`{{ .Values.a.b }}`, ":2: the template fails (nil pointer evaluating interface {}.b)"),
		"a syntax error":         bad(`{{ nothing }}`, `:2: the template fails (function "nothing" not defined)`),
		"output that is no YAML": bad("a: [{{ .Values.password }}", ": once rendered, it is not valid YAML"),
		"a recursion":            bad(`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`, ":2: the template fails"),
		"a loop without end": limited(bad(`{{ range 1000000000000000 }}{{ end }}`, ": takes more than the limit of 2s"),
			rendering.Limits{Chart: 2 * time.Second}),
		"a value without end": limited(bad(`{{ $a := "a" }}{{ range until 60 }}{{ $a = print $a $a }}{{ end }}`,
			": takes more than the limit of 64 MiB"), rendering.Limits{Memory: 64 << 20}),
		"broken values": other(tree{"bad/values.yaml": "a: b\nc: hunter2: d\n"}, "bad/values.yaml:2: Helm cannot load"),
		"a link outside": other(tree{"bad/a.txt": "->../../a.txt", "../a.txt": "hunter2"},
			"bad/a.txt: a link to a file that is outside"),
		"a dependency outside": other(needs("../../x"), "bad/Chart.yaml: the dependency ../../x is outside"),
		"a cycle":              other(needs("../bad"), "bad/Chart.yaml: the dependency ../bad is part of a cycle"),
		"another release": other(tree{"bad/Chart.yaml": chartOf("bad") + "kubeVersion: <1.25.0-0\n"},
			"bad/Chart.yaml: its kubeVersion rules out 1.25"),
	})
}

func TestValuesGoInOrderToTheirCharts(t *testing.T) {
	shop.with(tree{
		"till/Chart.yaml": chartOf("till"), "till/templates/pod.yaml": pod("{{ .Values.name }}"),
		"first.txt": "name: first\n", "second.txt": "\ufeffname: second\r\n",
	}).enter(t)
	renderer := rendererFor(25)
	for _, given := range [][2]string{{"first.txt", ""}, {"second.txt", "./till/"}, {"second.txt", "absent"}} {
		values, err := rendering.ReadValues(given[0], given[1])
		if err != nil {
			t.Fatal(err)
		}
		renderer.Values = append(renderer.Values, values)
	}
	got := listed(read(t, manifests.Options{Renderer: renderer}, ".").Manifests)
	if diff := cmp.Diff(lines("shop/templates/pod.yaml:2 v1 first", "till/templates/pod.yaml:1 v1 second"), got); diff != "" {
		t.Error(diff)
	}
	if !renderer.Values[1].Used() || renderer.Values[2].Used() {
		t.Error("the values of a chart that is not there count as used, or those of one that is do not")
	}
}

func TestChartTellsCRDsFromTemplatesPackedOrNot(t *testing.T) {
	crd := func(plural string) string {
		return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+".example.com") + fmt.Sprintf(`spec:
  group: example.com
  scope: Cluster
  names: {plural: %s, kind: Thing}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, plural)
	}
	tree{"op/Chart.yaml": chartOf("op"), "op/crds/all.yaml": crd("as") + "---\n" + crd("bs"),
		"op/templates/c.yaml": crd(`{{ "cs" }}`)}.enter(t)
	loaded, err := loader.Load("op")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := chartutil.Save(loaded, "."); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string][]string{
		"op":           {"op/crds/all.yaml:1 true", "op/crds/all.yaml:11 true", "op/templates/c.yaml:1 false"},
		"op-1.0.0.tgz": {"op-1.0.0.tgz:0 true", "op-1.0.0.tgz:0 true", "op-1.0.0.tgz:0 false"},
	} {
		renderer := rendererFor(25)
		result := read(t, manifests.Options{Renderer: renderer}, path)
		var got []string
		for _, m := range result.Manifests {
			got = append(got, fmt.Sprintf("%s:%d %t", m.File, m.Line, m.ChartFile.InCRDs()))
		}
		if diff := cmp.Diff(want, got); diff != "" || len(result.CRDs) != 3 || fmt.Sprint(renderer.Charts) != "[op 1.0.0]" {
			t.Error(path, diff, renderer.Charts, result.Problems)
		}
	}
}

func TestGeneratedRepositoryRendersWhole(t *testing.T) {
	dir := t.TempDir()
	if err := manifeststest.WriteGitOps(dir, 1, 4, 2); err != nil {
		t.Fatal(err)
	}
	got := read(t, manifests.Options{Renderer: rendererFor(25)}, dir)
	deployments := 0
	for _, m := range got.Manifests {
		if m.Kind == "Deployment" && m.Line > 0 {
			deployments++
		}
	}
	if deployments != 4+2 || len(got.Problems)+len(got.Unused) > 0 {
		t.Errorf("got %d deployments, %v and %v", deployments, got.Problems, got.Unused)
	}
}
