//go:build e2e && unix

package e2e

import (
	"bufio"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
)

func TestThePlansScript(t *testing.T) {
	s := newSite(t, "1.34")
	for name, test := range map[string]func(planner){
		"killed and run again":     scriptIsKilled,
		"a changed object":         scriptMeetsAChange,
		"a write that fails":       scriptIsRefused,
		"a value that would go":    scriptKeepsValues,
		"hostile names and secret": scriptMeetsHostileNames,
	} {
		t.Run(name, func(t *testing.T) {
			own := s.in(t)
			own.dir = t.TempDir()
			test(newPlanner(own))
		})
	}
}

// outgrow installs a CRD that stores v1beta1, with objects at that version, and returns the flags for one that drops it.
func (p planner) outgrow(kind string, objects int) []string {
	p.ok(p.define(siteCRD(kind, "Namespaced", "v1beta1*", "v1")))
	for i := range objects {
		p.ok(p.create(pathOf(kind, "v1beta1", ""), siteObject("bakery.test/v1beta1", kind, fmt.Sprint("n", i), "", "spec: {size: 1}")))
	}
	return []string{"--crds", p.write("next.yaml", siteCRD(kind, "Namespaced", "v1*"))}
}

func pathOf(kind, version, name string) string {
	return strings.TrimSuffix(fmt.Sprintf("/apis/bakery.test/%s/namespaces/default/%ss/%s", version, strings.ToLower(kind), name), "/")
}

func (p planner) wantStored(kind, want string) {
	p.t.Helper()
	if got := p.storedVersions(strings.ToLower(kind) + "s.bakery.test"); got != want {
		p.t.Errorf("storedVersions is %q, want %q", got, want)
	}
}

func (p planner) wantOutput(output string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			p.t.Errorf("%q is not in:\n%s", text, output)
		}
	}
}

func scriptIsKilled(p planner) {
	const objects = 600
	question := p.outgrow("Loaf", objects)
	script := p.script(question...)
	cmd := p.shell(script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	progress, err := cmd.StdoutPipe()
	p.ok(err, cmd.Start())
	for lines := bufio.NewScanner(progress); lines.Scan() && !strings.Contains(lines.Text(), "250 of 600"); {
		p.t.Log(lines.Text())
	}
	p.ok(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	if cmd.Wait() == nil {
		p.t.Fatal("the script ended before it was killed")
	}
	p.wantStored("Loaf", "v1 v1beta1")

	p.run(0, script)
	p.wantStored("Loaf", "v1")
	var done, again struct{ Items []seenObject }
	p.read(pathOf("Loaf", "v1", ""), &done)
	p.run(0, script)
	p.wantReady(question...)

	// With the version gone, an object that etcd still held in it would fail the list.
	p.ok(p.sh("kubectl apply --server-side --field-manager=setup -f next.yaml", ""))
	p.untilGone(pathOf("Loaf", "v1beta1", ""))
	p.read(pathOf("Loaf", "v1", ""), &again)
	if len(again.Items) != objects {
		p.t.Fatalf("%d objects are left", len(again.Items))
	}
	for i, object := range again.Items {
		entries := object.Metadata.ManagedFields
		rewritten := object.Metadata.ResourceVersion != done.Items[i].Metadata.ResourceVersion
		if rewritten || len(entries) != 1 || entries[0].APIVersion != "bakery.test/v1" || string(object.Spec) != `{"size":1}` {
			p.t.Fatalf("%s ends as %s with %v; written by the third run: %t", object.Metadata.Name, object.Spec, entries, rewritten)
		}
	}
}

func scriptMeetsAChange(p planner) {
	question := p.outgrow("Bun", 4)
	script := p.script(question...)
	p.ok(
		p.call("labeller/1", http.MethodPatch, pathOf("Bun", "v1", "n1"), `{"metadata":{"labels":{"a":"b"}}}`),
		p.call("setup/1", http.MethodPatch, pathOf("Bun", "v1beta1", "n2"), `{"spec":{"size":2}}`),
		p.call("setup/1", http.MethodDelete, pathOf("Bun", "v1", "n3"), ""),
	)
	versions := func() string {
		return p.see(pathOf("Bun", "v1", "n1")).Metadata.ResourceVersion + " " + p.see(pathOf("Bun", "v1", "n2")).Metadata.ResourceVersion
	}
	before := versions()
	p.wantOutput(p.run(1, script), "default/n1: changed since the scan", "default/n2: changed since the scan", "default/n3: deleted")
	if versions() != before || p.see(pathOf("Bun", "v1", "n0")).Metadata.ManagedFields[0].APIVersion != "bakery.test/v1" {
		p.t.Error("want the changed objects left whole, and the other patched")
	}
	p.wantStored("Bun", "v1 v1beta1")
	p.run(0, p.script(question...))
	p.wantReady(question...)
}

func scriptIsRefused(p planner) {
	p.ok(p.define(siteCRD("Tart", "Namespaced", "v1beta1*", "v1")))
	for _, name := range []string{"free", "frozen"} {
		p.ok(p.create(pathOf("Tart", "v1", ""), siteObject("bakery.test/v1", "Tart", name)))
	}
	const admission = "admissionregistration.k8s.io/v1"
	p.ok(
		p.apply(siteObject(admission, "ValidatingAdmissionPolicy", "freeze", "", `spec:
  matchConstraints: {resourceRules: [{apiGroups: [bakery.test], apiVersions: ["*"], resources: [tarts], operations: [UPDATE]}]}
  validations: [{expression: "object.metadata.name != 'frozen'"}]`)),
		p.apply(siteObject(admission, "ValidatingAdmissionPolicyBinding", "freeze", "",
			"spec: {policyName: freeze, validationActions: [Deny]}")),
	)
	p.until("the policy", func() bool { return p.call("setup/1", http.MethodPatch, pathOf("Tart", "v1", "frozen"), "{}") != nil })
	question := []string{"--crds", p.write("next.yaml", siteCRD("Tart", "Namespaced", "v1*"))}
	p.wantOutput(p.run(1, p.script(question...)), "tarts.bakery.test default/frozen: the write failed")
	p.wantStored("Tart", "v1 v1beta1")

	// Nor does the command in the report shorten it.
	for _, step := range blockersOf(verdictOf(p.recorder, p.ask("report", question...)...))[0].Steps {
		if p.sh(step.Run, "") == nil {
			p.t.Errorf("this succeeded: %s", step.Run)
		}
	}
	p.wantStored("Tart", "v1 v1beta1")
}

func scriptKeepsValues(p planner) {
	const size, glaze = "size: {type: integer}", "size: {type: integer}, glaze: {type: string}"
	p.ok(p.define(typedCRD("Cake", "v1beta1* "+glaze+", shape: {type: string, default: round}", "v1 "+size)))
	p.ok(p.create(pathOf("Cake", "v1beta1", ""), siteObject("bakery.test/v1beta1", "Cake", "iced", "", "spec: {size: 1, glaze: lemon}")))
	// The target has the field again, so only the migration under today's CRD would lose it.
	question := []string{"--crds", p.write("next.yaml", typedCRD("Cake", "v1* "+glaze))}
	setGlaze := func(value string) {
		p.ok(p.call("setup/1", http.MethodPatch, pathOf("Cake", "v1beta1", "iced"), `{"spec":{"glaze":`+value+`}}`))
	}
	wantUntouched := func() {
		p.t.Helper()
		p.wantOutput(string(p.see(pathOf("Cake", "v1beta1", "iced")).Spec), "lemon")
		p.wantStored("Cake", "v1beta1")
	}

	p.wantOutput(string(p.output("table", question...)), "would drop .spec.glaze")
	p.run(0, p.script(question...))
	wantUntouched()

	setGlaze("null")
	script := p.script(question...)
	setGlaze(`"lemon"`)
	p.wantOutput(p.run(1, script), "default/iced: changed since the scan")
	wantUntouched()

	setGlaze("null")
	script = p.script(question...)
	p.ok(p.create(pathOf("Cake", "v1beta1", ""), siteObject("bakery.test/v1beta1", "Cake", "late", "", "spec: {glaze: lime}")))
	p.wantOutput(p.run(1, script), "default/late: new since the scan")
	p.wantStored("Cake", "v1beta1")

	p.ok(p.call("setup/1", http.MethodDelete, pathOf("Cake", "v1", "late"), ""))
	p.run(0, p.script(question...))
	p.wantStored("Cake", "v1")
}

func scriptMeetsHostileNames(p planner) {
	// RBAC allows nearly any name, and any program chooses its own as a field manager.
	const hostile = "--all '$(touch spoiled)' \"; touch spoiled; `touch spoiled`\\\nEND\ntouch spoiled\n\t{{.}} é\x1b[2J"
	const manager = `'; touch spoiled; $(touch spoiled) ;m=x, {{.}}`
	question := p.outgrow("Pie", 1)
	owner := p.ownedBy(pathOf("Pie", "v1", "n0"), "bakery.test/v1beta1")
	const roles, secrets = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles", "/api/v1/namespaces/default/secrets"
	p.ok(
		p.call(manager, http.MethodPost, roles, siteObject("rbac.authorization.k8s.io/v1", "Role", hostile, owner)),
		p.call(manager, http.MethodPatch, pathOf("Pie", "v1beta1", "n0"), `{"spec":{"crust":1}}`),
		p.create(secrets, siteObject("v1", "Secret", "key", owner, "stringData: {key: sesame}")),
	)
	script := p.script(append(question, "--manifests", p.write("git/pie.yaml", siteObject("bakery.test/v1beta1", "Pie", hostile)))...)
	text, err := os.ReadFile(script)
	p.ok(err)

	elsewhere := strings.ReplaceAll(string(text), string(p.see("/api/v1/namespaces/kube-system").Metadata.UID), "another")
	p.wantOutput(p.run(2, p.write("elsewhere.sh", elsewhere)), "Nothing was changed")
	cutShort, _, _ := strings.Cut(string(text), "\n\tmigrate ")
	p.run(2, p.write("short.sh", cutShort))
	p.wantStored("Pie", "v1beta1")

	output := p.run(0, script)
	p.wantReady(question...)
	if _, err := os.Stat(filepath.Join(p.dir, "spoiled")); err == nil || strings.Contains(output+string(text), "\x1b") {
		p.t.Error("a name ran as a command, or reached the terminal as it is")
	}
	folders, _ := filepath.Glob(filepath.Join(p.dir, "recorder-saved-*"))
	files, _ := filepath.Glob(filepath.Join(p.dir, "recorder-saved-*", "*.json"))
	var saved strings.Builder
	for _, path := range append(folders, files...) {
		info, err := os.Stat(path)
		controlplane.Check(p.t, err)
		if info.Mode()&fs.ModePerm&0o077 != 0 {
			p.t.Errorf("%s has the mode %s", path, info.Mode())
		}
		content, _ := os.ReadFile(path) // a folder has none
		saved.Write(content)
	}
	p.wantOutput(saved.String(), "c2VzYW1l", `"apiVersion": "bakery.test/v1beta1"`)
}
