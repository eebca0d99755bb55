//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// crdWith is siteCRD with one version, whose spec has the fields. The extras are further lines of the CRD's spec.
func crdWith(kind, fields string, extras ...string) string {
	crd := strings.Replace(siteCRD(kind, "Namespaced", "v1*"),
		"x-kubernetes-preserve-unknown-fields: true", "properties: {spec: {type: object, properties: {"+fields+"}}}", 1)
	return crd + strings.Join(slices.Concat([]string{""}, extras), "\n  ") + "\n"
}

// onContents lists the findings that come of running the server's code.
func onContents(report readiness.Report) []string {
	rules := []readiness.Rule{readiness.ObjectPruned, readiness.ObjectInvalid, readiness.CRDRefused, readiness.SchemaChange}
	var found []string
	for _, f := range report.Findings {
		if slices.Contains(rules, f.Rule) {
			found = append(found, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Subject))
		}
	}
	return found
}

func wantContents(t *testing.T, report readiness.Report, verdict readiness.Verdict, want ...string) {
	t.Helper()
	if delta := cmp.Diff(want, onContents(report)); delta != "" || report.Verdict != verdict {
		t.Errorf("the verdict is %s, want %s\n%s\n%+v", report.Verdict, verdict, delta, report.Coverage)
	}
}

const ovens = "/apis/bakery.test/v1/namespaces/default/ovens"

func TestContents(t *testing.T) {
	const (
		heatAndKey = "heat: {type: integer}, key: {type: string}"
		heatOnly   = "heat: {type: integer}"
		pruned     = "blocker object-pruned ovens.bakery.test default/brick"
		touching   = "warning schema-change ovens.bakery.test"
	)
	s := newSite(t, "1.34")
	s.ok(s.define(crdWith("Oven", heatAndKey)), s.define(crdWith("Tray", heatAndKey)),
		s.create(ovens, siteObject("bakery.test/v1", "Oven", "brick", "", "spec: {heat: 77777, key: CANARY}")),
		s.create(ovens, siteObject("bakery.test/v1", "Oven", "steel", "", "spec: {heat: 1}")))
	var down atomic.Pointer[outage]
	recorder := behindProxy(s, &down)
	recorder.run(0, "snapshot")
	args := func(crd string, more ...string) []string {
		return append([]string{"report", "--skip", "audit,metrics", "--crds", s.write("new.yaml", crd)}, more...)
	}
	// Only a list of whole objects asks for pages of this size.
	failBodies := func(code int, body string) {
		down.Store(&outage{path: "s", query: "limit=200", code: code, body: body})
	}

	t.Run("no body is fetched when no change is breaking, or no object exists", func(t *testing.T) {
		failBodies(http.StatusInternalServerError, "")
		defer down.Store(nil)
		for _, live := range []string{"--live=false", "--live"} {
			wantContents(t, verdictOf(recorder, args(crdWith("Oven", heatAndKey), live)...), readiness.Ready)
			wantContents(t, verdictOf(recorder, args(crdWith("Mixer", heatOnly), live)...), readiness.Ready)
			wantContents(t, verdictOf(recorder, args(crdWith("Oven", heatAndKey+", door: {type: string}"), live)...),
				readiness.Ready, "info schema-change ovens.bakery.test")
			wantContents(t, verdictOf(recorder, args(crdWith("Tray", heatOnly), live)...),
				readiness.Ready, "info schema-change trays.bakery.test")
		}
		wantContents(t, verdictOf(recorder, args(crdWith("Oven", heatOnly), "--live")...), readiness.Incomplete, touching)
	})
	t.Run("a history holds no contents", func(t *testing.T) {
		wantContents(t, verdictOf(recorder, args(crdWith("Oven", heatOnly))...), readiness.Incomplete, touching)
		wantContents(t, verdictOf(recorder, args(crdWith("Oven", heatOnly), "--skip", "contents")...), readiness.Ready, touching)
	})
	t.Run("a breaking change that touches nothing is info", func(t *testing.T) {
		report := verdictOf(recorder, args(crdWith("Oven", "heat: {type: integer, minimum: 1}, key: {type: string}"), "--live")...)
		wantContents(t, report, readiness.Ready, "info schema-change ovens.bakery.test")
	})
	t.Run("no format holds a value", func(t *testing.T) {
		crd := crdWith("Oven", "heat: {type: integer, maximum: 9}")
		wantContents(t, verdictOf(recorder, args(crd, "--live")...), readiness.Blocked,
			pruned, "warning object-invalid ovens.bakery.test default/brick", touching)
		for _, format := range []string{"table", "json", "html", "sarif", "junit", "markdown"} {
			output := recorder.run(1, args(crd, "--live", "--all", "--log-level", "debug", "-o", format)...) + recorder.stderr
			if strings.Contains(output, "CANARY") || strings.Contains(output, "77777") || !strings.Contains(output, "brick") {
				t.Errorf("%s holds a value, or not the object:\n%s", format, output)
			}
		}
	})
	t.Run("what cannot be read is named, and the rest is judged", func(t *testing.T) {
		defer down.Store(nil)
		const brick = `{"kind": "Oven", "metadata": {"namespace": "default", "name": "brick"}, "spec": {"key": "CANARY"}}`
		const broken = `{"metadata": {"namespace": "default", "name": "tin"}, "spec": {"heat": 1e999}}`
		for want, fault := range map[string]outage{
			"forbidden":                            {code: http.StatusForbidden},
			"answered 500":                         {code: http.StatusInternalServerError, body: `{"kind": "Status", "message": "CANARY"}`},
			"broke off after 0 objects":            {code: http.StatusOK, body: `{"kind": "OvenList", "items": [` + brick},
			"default/tin cannot be decoded":        {code: http.StatusOK, body: `{"items": [` + broken + `,` + brick + `]}`},
			"object 1 of the list at v1 cannot be": {code: http.StatusOK, body: `{"items": ["CANARY",` + brick + `]}`},
		} {
			failBodies(fault.code, fault.body)
			report := verdictOf(recorder, args(crdWith("Oven", heatOnly), "--live")...)
			coverage := coverageIn(report, snapshot.SourceContents)
			if text := fmt.Sprint(coverage); coverage.Sufficient() || !strings.Contains(text, want) || strings.Contains(text, "CANARY") {
				t.Errorf("got %s, want %s", text, want)
			}
			if slices.Contains(onContents(report), pruned) != strings.Contains(want, "cannot be") {
				t.Errorf("%s: found %s", want, onContents(report))
			}
		}
	})
}

func certificate() string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// Each refusal is predicted, and then tried by server-side apply, on releases that differ in what they refuse.
func TestRefusedCRDs(t *testing.T) {
	const size = "size: {type: integer}"
	webhook := func(caBundle string) string {
		return "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {" +
			caBundle + "service: {namespace: default, name: convert}}}}"
	}
	s := newSite(t, "1.21")
	const legacy = "spec: {group: bakery.test, version: v1, names: {kind: %s, plural: %s}}"
	for kind, plural := range map[string]string{"Peel": "peels", "Rack": "racks"} {
		s.ok(s.create("/apis/apiextensions.k8s.io/v1beta1/customresourcedefinitions",
			siteObject("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", plural+".bakery.test", "",
				fmt.Sprintf(legacy, kind, plural))))
	}
	s.upgrade("1.30")
	s.ok(s.define(crdWith("Oven", size)), s.define(crdWith("Tray", size, webhook("caBundle: "+certificate()+", "))),
		s.define(crdWith("Sieve", size, webhook(""))), s.define(crdWith("Whisk", size)),
		s.call("injector/1", http.MethodPatch, crdsPath+"/sieves.bakery.test",
			`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": "`+certificate()+`"}}}}}`),
		s.call("operator/1", http.MethodPatch, crdsPath+"/whisks.bakery.test", `{"spec": {"conversion": {"strategy": "Webhook", "webhook":
			{"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "default", "name": "convert"}}}}}}`))
	ruled := func(rule string) string {
		return `a: {type: string, x-kubernetes-validations: [{rule: "` + rule + `"}]}`
	}
	unbounded := "b: {type: array, items: {type: object, properties: {" + ruled("self.matches('a+')") + "}}}"
	cases := []struct {
		name, crd string
		// before is the severity on 1.30, and after that on 1.31.
		before, after readiness.Severity
	}{
		{"a changed scope", strings.Replace(crdWith("Oven", size), "Namespaced", "Cluster", 1), "blocker", "blocker"},
		{"a changed kind", strings.Replace(crdWith("Oven", size), "kind: Oven", "kind: Stove", 1), "blocker", "blocker"},
		{"a new function", crdWith("Oven", ruled("isIP(self)")), "blocker", ""},
		{"a costly rule", crdWith("Mixer", unbounded), "blocker", "blocker"},
		{"a field with no type", crdWith("Mixer", "size: {}"), "blocker", "blocker"},
		{"a placeholder caBundle", crdWith("Tray", size, webhook("caBundle: Cg==, ")), "", "blocker"},
		{"a webhook that goes with its caBundle", crdWith("Tray", size), "", ""},
		{"a webhook that leaves its caBundle", crdWith("Sieve", size), "warning", "warning"},
		{"a webhook that the operator writes", crdWith("Whisk", size), "", ""},
		{"a default on a legacy CRD", crdWith("Peel", "size: {type: integer, default: 1}"), "blocker", "blocker"},
		{"one that switches pruning on", crdWith("Rack", "size: {type: integer, default: 1}", "preserveUnknownFields: false"), "", ""},
	}
	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	predict := func(crd, release string) readiness.Severity {
		report := verdictOf(recorder, "report", "--live", "--skip", "audit,objects,helm,metrics",
			"--target", release, "--crds", s.write("new.yaml", crd))
		if i := slices.IndexFunc(report.Findings, func(f readiness.Finding) bool { return f.Rule == readiness.CRDRefused }); i >= 0 {
			return report.Findings[i].Severity
		}
		return ""
	}
	try := func(name, crd string, want readiness.Severity) {
		if err := s.apply(crd, "--server-side --force-conflicts --field-manager=setup --dry-run=server"); (err != nil) != (want != "") {
			t.Errorf("%s: %q is predicted, and the server says: %v", name, want, err)
		}
	}
	for _, c := range cases {
		if before, after := predict(c.crd, "1.30"), predict(c.crd, "1.31"); before != c.before || after != c.after {
			t.Errorf("%s: got %q and %q, want %q and %q", c.name, before, after, c.before, c.after)
		}
		try(c.name+" on 1.30", c.crd, c.before)
	}
	s.upgrade("1.31")
	for _, c := range cases {
		try(c.name+" on 1.31", c.crd, c.after)
	}
}
