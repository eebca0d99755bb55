//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// site is a cluster with the tools that its people use on it.
type site struct {
	*controlplane.ControlPlane
	t   *testing.T
	dir string
	// path holds kubectl, helm and jq.
	path string
}

func newSite(t *testing.T, release string, flags ...string) *site {
	s := &site{t: t, dir: t.TempDir(), path: os.Getenv("PATH")}
	for _, tool := range []string{"kubectl", "helm", "jq"} {
		s.path = filepath.Dir(controlplane.ToolForTest(t, tool)) + string(os.PathListSeparator) + s.path
	}
	s.ControlPlane = controlplane.ForTest(t, release, flags...)
	return s
}

// in gives the same site to a subtest.
func (s site) in(t *testing.T) *site {
	s.t = t
	return &s
}

func (s *site) ok(errs ...error) {
	s.t.Helper()
	for _, err := range errs {
		controlplane.Check(s.t, err)
	}
}

// sh runs a command line as a person, with stdin.
func (s *site) sh(line, stdin string) error {
	cmd := exec.CommandContext(s.t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stdin = s.dir, strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + s.dir, "PATH=" + s.path, "KUBECONFIG=" + s.Kubeconfig(controlplane.Person)}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", line, err, output)
	}
	return nil
}

func (s *site) apply(manifest string, flags ...string) error {
	return s.sh("kubectl apply --validate=false -f - "+strings.Join(flags, " "), manifest)
}

// helm installs or upgrades a release whose chart holds the manifests. The variables come before the command.
func (s *site) helm(variables, release string, manifests ...string) error {
	s.write(release+"/Chart.yaml", "apiVersion: v2\nversion: 1.0.0\nname: "+release)
	s.write(release+"/templates/all.yaml", strings.Join(manifests, "\n---\n"))
	return s.sh(
		fmt.Sprintf("%s helm upgrade --install --server-side=false --disable-openapi-validation %s ./%[2]s", variables, release),
		"",
	)
}

func (s *site) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	s.ok(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	return path
}

// call is one request of a program. A PATCH is a merge patch.
func (s *site) call(agent, method, path, body string) error {
	contentType := controlplane.YAML
	if method == http.MethodPatch {
		contentType = controlplane.MergePatch
	}
	_, err := s.Client(controlplane.Deployer, agent).Do(s.t.Context(), method, path, contentType, []byte(body))
	return err
}

func (s *site) get(agent, path string) error { return s.call(agent, http.MethodGet, path, "") }

func (s *site) create(path, manifest string) error {
	return s.call("setup/1", http.MethodPost, path, manifest)
}

// ownedBy is the metadata that makes an object a dependent of the one at path, named at an apiVersion.
func (s *site) ownedBy(path, apiVersion string) string {
	var owner struct {
		Kind     string
		Metadata struct{ Name, UID string }
	}
	body, err := s.Client(controlplane.Admin, "setup/1").Get(s.t.Context(), path)
	s.ok(err, json.Unmarshal(body, &owner))
	return fmt.Sprintf(
		"ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q}]",
		apiVersion,
		owner.Kind,
		owner.Metadata.Name,
		owner.Metadata.UID,
	)
}

func (s *site) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("gave up waiting for " + what)
		}
	}
}

func (s *site) untilGone(path string) {
	s.t.Helper()
	s.until(path+" to go", func() bool { return controlplane.StatusCode(s.get("setup/1", path)) == http.StatusNotFound })
}

// define installs or replaces a CRD, and waits for the server to take it up.
func (s *site) define(crd string) error {
	name := strings.Split(crd, `"`)[1] // siteCRD quotes it first
	path := "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + name
	admin := s.Client(controlplane.Admin, "setup/1")
	if _, err := admin.Do(
		s.t.Context(),
		http.MethodPatch,
		path+"?fieldManager=setup&force=true",
		controlplane.ApplyPatch,
		[]byte(crd),
	); err != nil {
		return err
	}
	s.until(name, func() bool {
		body, _ := admin.Get(s.t.Context(), path)
		return bytes.Contains(body, []byte("InitialNamesAccepted"))
	})
	return os.RemoveAll(filepath.Join(s.dir, ".kube")) // kubectl's cache of discovery
}

func (s *site) upgrade(release string) {
	s.t.Helper()
	s.ok(s.Upgrade(s.t.Context(), release), os.RemoveAll(filepath.Join(s.dir, ".kube")))
}

// siteObject writes a manifest. The first of the extras goes into its metadata.
func siteObject(apiVersion, kind, name string, extras ...string) string {
	extras = append(extras, "")
	return fmt.Sprintf(
		"apiVersion: %s\nkind: %s\nmetadata: {name: %q, %s}\n%s\n",
		apiVersion,
		kind,
		name,
		extras[0],
		strings.Join(extras[1:], "\n"),
	)
}

// siteCRD defines a kind of bakery.test. A version ends in * if it is stored, and in - if it is not served.
func siteCRD(kind, scope string, versions ...string) string {
	plural := strings.ToLower(kind) + "s"
	lines := []string{
		"",
		fmt.Sprintf("spec:\n  group: bakery.test\n  scope: %s\n  names: {kind: %s, plural: %s}\n  versions:", scope, kind, plural),
	}
	for _, version := range versions {
		lines = append(
			lines,
			fmt.Sprintf(
				"  - {name: %s, served: %t, storage: %t, schema: {openAPIV3Schema: {type: object, "+
					"x-kubernetes-preserve-unknown-fields: true}}}",
				strings.TrimRight(version, "*-"),
				!strings.Contains(version, "-"),
				strings.Contains(version, "*"),
			),
		)
	}
	return siteObject("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+".bakery.test", lines...)
}

// verdictOf runs report or check, and checks the document against the schema and the exit code against the verdict.
func verdictOf(c *cli, args ...string) readiness.Report {
	c.t.Helper()
	var stderr bytes.Buffer
	cmd := c.command(append(args, "-o", "json")...)
	cmd.Stderr = &stderr
	output, _ := cmd.Output() // the exit code is judged below
	var report readiness.Report
	err := json.Unmarshal(output, &report)
	wantExit := map[readiness.Verdict]int{readiness.Ready: 0, readiness.Blocked: 1, readiness.Incomplete: 3}[report.Verdict]
	if err != nil || cmd.ProcessState.ExitCode() != wantExit {
		c.t.Fatalf("recorder %s: exit %d with verdict %q\n%s", args, cmd.ProcessState.ExitCode(), report.Verdict, &stderr)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(output))
	if err := compiler.MustCompile("../../../docs/report.schema.json").Validate(document); err != nil {
		c.t.Errorf("recorder %s: %v", args, err)
	}
	return report
}

func blockersOf(report readiness.Report) []readiness.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f readiness.Finding) bool { return f.Severity != readiness.Blocker })
}

func wantNoBlocker(c *cli, args ...string) readiness.Report {
	c.t.Helper()
	report := verdictOf(c, args...)
	for _, f := range blockersOf(report) {
		c.t.Errorf("recorder %s: %s blocks by %s at %s: %v", args, f.Subject, f.Rule, f.API, f.Evidence)
	}
	return report
}

func coverageIn(report readiness.Report, source snapshot.Source) snapshot.Coverage {
	return report.Coverage[slices.IndexFunc(report.Coverage, func(c snapshot.Coverage) bool { return c.Source == source })]
}
