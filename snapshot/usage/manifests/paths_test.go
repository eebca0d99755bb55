package manifests_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot/usage/manifests"
)

// inRepository makes the working directory a folder of these files. Content that starts with "->" makes a link.
func inRepository(t *testing.T, contents map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range contents {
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
}

func filesOf(result manifests.Result) (read, problems string) {
	for _, m := range result.Manifests {
		read += " " + filepath.ToSlash(m.File)
	}
	for _, p := range result.Problems {
		problems += " " + filepath.ToSlash(p.File)
	}
	return strings.TrimSpace(read), strings.TrimSpace(problems)
}

func TestFilesThatAreNoManifestsArePassedOver(t *testing.T) {
	others := map[string]string{
		"Chart.yaml":               "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
		"values.yaml":              "kind: DaemonSet\nextraObjects:\n" + entry(cronJob),
		"helmfile-values.yaml":     "tag: {{ env \"TAG\" }}\nissuer:\n  apiVersion: v1\n  kind: Issuer\n",
		"kustomization.yaml":       "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
		"base/kustomization.yaml":  "kind: Kustomization\nmetadata: {name: base}\n",
		"kubeconfig.yaml":          "apiVersion: v1\nkind: Config\n",
		".github/workflows/ci.yml": "on: push\nrun: kind create cluster ${{ a }}: b\n",
		".drone.yml":               "kind: pipeline\n---\nkind: secret\n",
		"tsconfig.json":            "{\n  // kind of JSON\n  \"a\": 1,\n}",
		"references.json":          `[{"apiVersion":"v1","kind":"Pod","name":"a"}]`,
		"azuredeploy.json":         "{ // template\n\"resources\": [{\"apiVersion\": \"2021-02-01\", \"kind\": \"StorageV2\"}]}",
		"empty.yaml":               "",
	}
	count := len(others)
	others["job.YML"], others["README.md"], others[".git/old.yaml"] = cronJob, cronJob, cronJob
	inRepository(t, others)
	got, err := manifests.Read(t.Context(), []string{"."}, manifests.Options{})
	if read, _ := filesOf(got); err != nil || read != "job.YML" || len(got.Problems) > 0 || got.Files != 1 || got.PassedOver != count {
		t.Errorf("read %q, passed over %d of %d; %v, %v", read, got.PassedOver, count, got.Problems, err)
	}
}

func TestPathsLeadToEachFileOnce(t *testing.T) {
	inRepository(t, map[string]string{
		"app/a.yaml": cronJob, "app/prod/b.json": cronJobJSON, "app/values.yaml": "a: b", "app/loop": "->..", "rendered": cronJob,
		"mount/..2027/c.yaml": cronJob, "mount/..data": "->..2027", "mount/c.yaml": "->..data/c.yaml",
		"linked/prod": "->../app/prod", "linked/gone.yaml": "->nowhere",
		"chart/templates/all.yaml": "{{ include \"common.all\" . }}\n---\n{{ toYaml .Values.more }}\n", "blank.yaml": "\n",
	})
	for name, c := range map[string]struct{ paths, exclude, read, problems, err string }{
		"a folder with a loop":       {paths: "app", exclude: "mount chart linked", read: "app/a.yaml app/prod/b.json"},
		"a ConfigMap mount":          {paths: "mount", read: "mount/c.yaml"},
		"links, one to nothing":      {paths: "linked", read: "linked/prod/b.json", problems: "linked/gone.yaml"},
		"a named file of any suffix": {paths: "rendered", read: "rendered"},
		"paths that overlap":         {paths: "app/prod ./app/prod/b.json", read: "app/prod/b.json"},
		"a glob":                     {paths: "app/**/*.json", read: "app/prod/b.json"},
		"a glob the shell expanded":  {paths: "app/a.yaml app/values.yaml", read: "app/a.yaml"},
		"a template is named once":   {paths: "chart", problems: "chart/templates/all.yaml"},
		"excluded as given":          {paths: "app", exclude: "app/loop ./app/prod/", read: "app/a.yaml"},
		"excluded below the root":    {paths: "app", exclude: "loop prod/*", read: "app/a.yaml"},
		"excluded by name":           {paths: "app", exclude: "loop *.json", read: "app/a.yaml"},
		"a named file excluded":      {paths: "rendered chart/templates/all.yaml", exclude: "templates", read: "rendered"},
		"all excluded":               {paths: "mount", exclude: "*.yaml", err: "what is excluded"},
		"a bad exclusion":            {paths: "mount", exclude: "[", err: "not a valid glob"},
		"a missing path":             {paths: "rendered gone", err: "gone: cannot be read (no such file"},
		"a glob with no match":       {paths: "rendered *.yml", err: "*.yml matches no file"},
		"a glob with no manifest":    {paths: "rendered app/v*", err: "no manifest in app/v*"},
		"a file with no manifest":    {paths: "app/values.yaml", err: "no manifest in app/values.yaml"},
		"a blank file among others":  {paths: "rendered blank.yaml", err: "no manifest in blank.yaml"},
		"empty input among others":   {paths: "rendered -", err: "no manifest in <stdin>"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := manifests.Read(t.Context(), strings.Fields(c.paths),
				manifests.Options{Stdin: strings.NewReader(""), Exclude: strings.Fields(c.exclude)})
			if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Fatalf("got %v, want %q", err, c.err)
			}
			read, problems := filesOf(got)
			if diff := cmp.Diff([]string{c.read, c.problems}, []string{read, problems}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFilePastTheLimitIsAProblem(t *testing.T) {
	inRepository(t, map[string]string{"a.yaml": cronJob, "huge.yaml": cronJob})
	if err := os.Truncate("huge.yaml", 80<<20+1); err != nil {
		t.Fatal(err)
	}
	got, err := manifests.Read(t.Context(), []string{"."}, manifests.Options{})
	if err != nil || len(got.Manifests) != 1 || len(got.Problems) != 1 || !strings.Contains(got.Problems[0].Error(),
		"huge.yaml: over the limit of 80 MiB for a file; split it") {
		t.Error(got, err)
	}
}

func TestCancelledReadGivesNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := manifests.Read(ctx, []string{"-"}, manifests.Options{Stdin: strings.NewReader(cronJob)}); !errors.Is(err,
		context.Canceled) {
		t.Error(err)
	}
}

func TestFileOfTooManyObjectsIsReadUpToTheLimit(t *testing.T) {
	got := readText(t, strings.Repeat("---\napiVersion: v1\nkind: PodList\nitems: ["+strings.Repeat("{},", 1000)+"]\n", 500))
	if len(got.Manifests) != 100_000 || len(got.Problems) != 1 || !strings.Contains(got.Problems[0].Reason, "limit of 100000 objects") {
		t.Errorf("got %d manifests and %v", len(got.Manifests), got.Problems)
	}
}

func TestLinesHoldThroughALargeFile(t *testing.T) {
	got := readText(t, strings.Repeat(cronJob+"  filler: "+strings.Repeat("x", 1<<20)+"\n---\n", 10)).Manifests
	if len(got) != 10 || got[9].Line != 1+9*14 {
		t.Errorf("got %v", got)
	}
}
