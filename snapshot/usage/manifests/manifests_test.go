package manifests_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"recorder/snapshot"
	"recorder/snapshot/usage/manifests"
	"recorder/snapshot/usage/manifests/manifeststest"
)

const (
	cronJob = `apiVersion: batch/v1beta1
kind: CronJob
metadata:
  name: sweep
  namespace: shop
  labels:
    team: größe
  annotations:
    helm.sh/hook: pre-upgrade, Post-Install
    argocd.argoproj.io/tracking-id: "shop:batch/CronJob:shop/sweep"
spec:
  schedule: "@daily"
`
	cronJobJSON = `{"apiVersion":"batch/v1beta1","kind":"CronJob","metadata":{"name":"sweep","namespace":"shop","labels":{"team":"größe"},
"annotations":{"helm.sh/hook":"pre-upgrade, Post-Install","argocd.argoproj.io/tracking-id":"shop:batch/CronJob:shop/sweep"}}}`
	secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n"
)

var sweep = snapshot.Manifest{
	APIVersion: snapshot.ParseGroupVersion("batch/v1beta1"), Kind: "CronJob",
	Namespace: "shop", Name: "sweep",
	File:      "<stdin>",
	Labels:    "team=größe",
	ManagedBy: snapshot.ManagedBy{Deployer: snapshot.ArgoCD, ObjectName: snapshot.ObjectName{Name: "shop"}},
	Hooks:     []string{"pre-upgrade", "post-install"},
}

func readText(t *testing.T, text string) manifests.Result {
	t.Helper()
	result, err := manifests.Read(t.Context(), []string{"-"}, manifests.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func entry(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func TestManifestHoweverSavedReadsAsTheCleanOne(t *testing.T) {
	const head = "apiVersion: batch/v1beta1\nkind: CronJob\n"
	body, crlf := strings.TrimPrefix(cronJob, head), strings.ReplaceAll("---\n"+cronJob, "\n", "\r\n")
	for name, c := range map[string]struct {
		text string
		line int
	}{
		"clean":                  {cronJob, 1},
		"kind first, quoted":     {"'kind': \"CronJob\"\n\"apiVersion\": 'batch/v1beta1' # old\n" + body, 2},
		"type last":              {body + head, 11},
		"CRLF":                   {crlf, 2},
		"CR alone":               {strings.ReplaceAll("a: b\n---\n"+cronJob, "\n", "\r"), 3},
		"a byte-order mark":      {"\ufeff" + cronJob, 1},
		"a mark left by cat":     {"a: b\n\ufeff---\n" + cronJob, 3},
		"UTF-16 from PowerShell": {utf16(unicode.LittleEndian, unicode.UseBOM, crlf), 2},
		"UTF-16, big end first":  {utf16(unicode.BigEndian, unicode.UseBOM, cronJob), 1},
		"empty documents":        {"---\n--- # none\n# Source: a.yaml\n---\nnull\n---\n" + cronJob + "...\n---", 7},
		"a directive":            {"# a\n%YAML 1.2\n---\n" + cronJob, 4},
		"anchors and a merge": {
			"x: &type {apiVersion: batch/v1beta1, kind: Job}\ny: &kind CronJob\n<<: *type\nkind: *kind\n" + body, 1,
		},
		"indented as a whole":    {"  " + entry(cronJob)[2:], 1},
		"braces in strings":      {cronJob + "  a: '{{ $labels.job }}'\n  b: |\n    {{ range .Alerts }}\n    ---\n", 1},
		"a List":                 {"apiVersion: v1\nitems:\n" + entry(cronJob) + "kind: List\n", 3},
		"a list by another name": {"apiVersion: v1\nkind: list\nitems:\n" + entry(cronJob), 4},
		"a List in a List": {
			"apiVersion: v1\nkind: List\nitems:\n" + entry("apiVersion: v1\nkind: List\nitems:\n"+entry(cronJob)), 7,
		},
		"a typed list":              {"apiVersion: batch/v1beta1\nkind: CronJobList\nitems:\n" + entry(body), 4},
		"JSON":                      {"\n" + cronJobJSON, 2},
		"a JSON array":              {"[\n" + cronJobJSON + "]", 2},
		"a JSON stream":             {"{}\n{}" + cronJobJSON + "\n{}", 2},
		"flow style after a marker": {"--- " + strings.Replace(cronJobJSON, `"kind":`, "kind: ", 1), 1},
	} {
		t.Run(name, func(t *testing.T) {
			want, got := sweep, readText(t, c.text)
			want.Line = c.line
			for i := range got.Manifests {
				got.Manifests[i].References = nil // an anchor's own map is one
			}
			if diff := cmp.Diff([]snapshot.Manifest{want}, got.Manifests); diff != "" || len(got.Problems) > 0 {
				t.Error(diff, got.Problems)
			}
		})
	}
}

func TestListLargerThanAnyObjectIsReadItemByItem(t *testing.T) {
	const count = 90
	filler := strings.Repeat("x", 100<<10)
	yamlItem := entry(cronJob + "  filler: " + filler)
	jsonItem := `{"filler":"` + filler + `",` + cronJobJSON[1:]
	for name, c := range map[string]struct {
		text     string
		lastLine int
	}{
		"YAML": {"apiVersion: v1\nitems:\n" + strings.Repeat(yamlItem, count) + "kind: List\n", 3 + 13*(count-1)},
		"JSON": {`{"apiVersion":"v1","items":[` + strings.Repeat(jsonItem+",\n", count-1) + jsonItem + `],"kind":"List"}`, 1 + 2*(count-1)},
	} {
		t.Run(name, func(t *testing.T) {
			want, got := sweep, readText(t, c.text)
			want.Line = c.lastLine
			if len(got.Manifests) != count || len(got.Problems) > 0 {
				t.Fatalf("got %d manifests and %v", len(got.Manifests), got.Problems)
			}
			if diff := cmp.Diff(want, got.Manifests[count-1]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func laughs(levels int) string {
	lines := []string{"  a0: &a0 [hunter2, hunter2]\n"}
	for i := range levels {
		lines = append(lines, fmt.Sprintf("  a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i))
	}
	return strings.Join(lines, "")
}

func TestBadDocumentIsNamedWithoutItsValuesAndTheRestIsKept(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a bad indent":                  {secret + "  a: hunter2\n   b: hunter2\n", ":20: not valid YAML"},
		"an open bracket":               {secret + "  a: [hunter2\n", ":19: not valid YAML"},
		"a no-break space":              {secret + "  a:\u00a0hunter2\n  b: c\n", "no-break spaces"},
		"a template far from the fault": {secret + "  a: b\n  c: d\n  e: f\n  g: {{ a }}:{{ b }}\n", ":22: an unrendered template"},
		"a JSON object too long": {
			`{"apiVersion":"v1","kind":"Secret","a":"` + strings.Repeat("x", 17<<20) + `"}`, "limit of 8 MiB",
		},
		"a tab":                 {secret + "\ta: hunter2\n", "such as a tab"},
		"an open quote":         {secret + "  a: \"hunter2\n", "not valid YAML"},
		"a value like an alias": {secret + "  a: *hunter2\n", "needs quotes"},
		"broken JSON": {
			`{"apiVersion":"v1","kind":"Secret",` + "\n" + `"data":{"a":"x" hunter2}}`, ":15: not valid JSON",
		},
		"a missing separator": {secret + secret, ":19: a second apiVersion"},
		"no kind":             {"apiVersion: v1\nmetadata: {name: db}\n", "no kind"},
		"no apiVersion":       {"apiversion: v1\nkind: Secret\nmetadata: {name: db}\n", "no apiVersion"},
		"a run-on apiVersion": {"apiVersion: v1\n  hunter2\nkind: Secret\n", "malformed"},
		"a Helm condition": {"{{- if .Values.db }}\n" + secret + "{{- end }}\n",
			":14: an unrendered template; give the folder of its chart"},
		"a template that parses":  {secret + "  a: {{ .Values.hunter2 }}\n", ":19: an unrendered template"},
		"a templated apiVersion":  {"apiVersion: \"{{ .v }}\"\nkind: Ingress\n", "unrendered template"},
		"an envsubst apiVersion":  {"apiVersion: ${API}\nkind: Ingress\n", "unrendered template"},
		"Latin-1":                 {secret + "  a: hunter2\xf6\n", "save it as UTF-8"},
		"UTF-16 with no mark":     {utf16(unicode.LittleEndian, unicode.IgnoreBOM, secret) + "\n", "save it as UTF-8"},
		"deep YAML":               {secret + "  a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201), "limit of 200 levels"},
		"very deep YAML":          {secret + "  a: " + strings.Repeat("[", 20_000), "limit of 200 levels"},
		"deep JSON":               {`{"apiVersion":"v1","kind":"Secret","a":` + strings.Repeat(`{"a":`, 20_000), "limit of 200 levels"},
		"aliases that multiply":   {secret + laughs(80), "with any aliases expanded"},
		"an alias within itself":  {secret + "  a: &a [*a]\n", "with any aliases expanded"},
		"an object too long":      {secret + "  a: " + strings.Repeat("x", 8<<20), "limit of 8 MiB"},
		"an object of many items": {secret + "  a: [" + strings.Repeat("1,", 300_000) + "]", "300000 keys and items"},
	} {
		t.Run(name, func(t *testing.T) {
			text := cronJob + "---\n" + c.text + "\n---\n" + cronJob
			got := readText(t, text)
			if len(got.Manifests) != 2 || len(got.Problems) != 1 {
				t.Fatalf("got %d manifests and %v", len(got.Manifests), got.Problems)
			}
			if message := got.Problems[0].Error(); !strings.Contains(message, c.want) || strings.Contains(message, "hunter2") {
				t.Errorf("got %s\nwant %s", message, c.want)
			}
			if kept, err := manifests.Parse([]byte(text)); len(kept) != 2 || err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("Parse got %d manifests and %v", len(kept), err)
			}
		})
	}
}

func TestFileOfManyProblemsListsOnlyTheFirst(t *testing.T) {
	got := readText(t, strings.Repeat("apiVersion: v1\nkind:\n---\n", 50)).Problems
	if len(got) != 21 || !strings.HasPrefix(got[20].Error(), "<stdin>:61: 30 more problems") {
		t.Error(got)
	}
}

func TestChartGivesItsCRDsAndEveryObject(t *testing.T) {
	crd := func(plural, version string) string {
		return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %s.example.com
spec:
  group: example.com
  scope: Cluster
  names: {plural: %[1]s, kind: Thing}
  versions:
  - {name: %s, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`, plural, version)
	}
	got := readText(t, crd("as", "v1")+crd("as", "v1")+crd("as", "v2")+crd("bs", "V1")+"---\n"+cronJob)
	if len(got.Manifests) != 5 || len(got.CRDs) != 1 || got.CRDs[0].Storage() != "v1" ||
		string(got.Schemas[got.CRDs[0].Versions[0].Schema]) != `{"type":"object"}` {
		t.Errorf("got %d manifests, CRDs %v and schemas %s", len(got.Manifests), got.CRDs, got.Schemas)
	}
	for _, want := range []string{"<stdin>:35: CRD bs.example.com, version V1: name",
		"<stdin>:24: CRD as.example.com differs from the one at <stdin>:2"} {
		if !strings.Contains(fmt.Sprint(got.Problems), want) {
			t.Errorf("%v lacks %s", got.Problems, want)
		}
	}
}

func TestGeneratedTreeIsReadInFullAndInOrder(t *testing.T) {
	dir := t.TempDir()
	want, err := manifeststest.Write(dir, 7, 300)
	if err != nil {
		t.Fatal(err)
	}
	result, err := manifests.Read(t.Context(), []string{dir}, manifests.Options{})
	if err != nil || len(result.Problems) > 0 || len(result.Manifests) != 300 {
		t.Fatal(err, result.Problems, len(result.Manifests))
	}
	got := manifeststest.Tree{Types: map[snapshot.Type]int{}, Files: result.Files, Others: result.PassedOver}
	for i, m := range result.Manifests {
		got.Types[m.Type]++
		if before := result.Manifests[max(i-1, 0)]; m.File < before.File || m.File == before.File && m.Line < before.Line {
			t.Errorf("%s:%d comes after %s:%d", m.File, m.Line, before.File, before.Line)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{cronJob, cronJobJSON + cronJobJSON, "[" + cronJobJSON + "]", secret + laughs(3),
		"apiVersion: v1\nkind: List\nitems:\n" + entry(cronJob)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		alone, _ := manifests.Parse([]byte(text))
		followed, _ := manifests.Parse([]byte(text + "\n---\n" + cronJob))
		if len(followed) == 0 || !cmp.Equal(sweep, followed[len(followed)-1], cmpopts.IgnoreFields(sweep, "File", "Line")) {
			t.Errorf("%q hides the document after it", text)
		}
		for _, m := range alone {
			if m.Kind == "" || m.APIVersion.Version == "" || m.Line < 1 {
				got, _ := json.Marshal(m)
				t.Errorf("%q gives %s", text, got)
			}
		}
	})
}

func BenchmarkReadTenThousand(b *testing.B) {
	dir := b.TempDir()
	if _, err := manifeststest.Write(dir, 1, 10_000); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := manifests.Read(b.Context(), []string{dir}, manifests.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
