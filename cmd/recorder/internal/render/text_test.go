package render_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
	"sigs.k8s.io/yaml"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/diff/schema"
	"recorder/snapshot"
)

const hostile = "x\x1b[2J\u009b31m\u202e\r\n```\n::error::<img src=x>|[a](b) @all ]]> \x00\x7f"

func hostileReport() app.Report {
	finding := readiness.Finding{
		Rule: readiness.ClientCalls, Severity: readiness.Blocker, Subject: hostile, Owner: hostile, ManagedBy: hostile, File: hostile,
		API: hostile, Resource: hostile, Replacement: hostile, Message: hostile,
		Evidence: []readiness.Fact{{Source: snapshot.SourceAudit, Detail: hostile}}, Steps: []readiness.Step{{Do: hostile, Run: hostile}},
	}
	harmless := finding
	harmless.Severity, harmless.Exemption = readiness.Info, hostile
	return app.Report{
		Cluster: hostile, Target: hostile, Scope: hostile, Verdict: readiness.Blocked, Findings: []readiness.Finding{finding, harmless},
		Coverage:  []snapshot.Coverage{{Source: snapshot.SourceHelm, State: snapshot.Partial, Detail: hostile, Unread: []string{hostile}}},
		NotJudged: []readiness.NotJudged{{API: hostile, Manifests: 1}}}
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	report, style := hostileReport(), render.Style{}
	api := snapshot.API{Group: hostile, Version: hostile, Resource: hostile}
	usages := []diff.Usage{{User: hostile, Agent: hostile, API: api, Status: diff.NotServed}}
	changes := app.Changes{
		Cluster:  hostile,
		From:     hostile,
		Notes:    []string{hostile},
		Warnings: []diff.Hazard{{Detail: hostile}},
		Changes: []diff.Change{{
			Type: diff.VersionRemoved, Group: hostile, Resource: hostile, Version: hostile, Breaking: true, Clients: usages,
			Details: []schema.Change{{Path: hostile, Detail: hostile, Breaking: true}},
		}},
	}
	versions := app.Versions{Cluster: hostile, Resources: []diff.Versions{{ResourceID: api.ResourceID(), Served: []string{hostile}}}}
	step := plan.Step{
		When: readiness.Before, Do: hostile, Owner: hostile, Run: hostile, Commands: []string{hostile}, Findings: []string{""},
	}
	staged := app.Plan{Report: report.Report, Stages: []plan.Stage{{Target: hostile, Steps: []plan.Step{step}}}}
	for name, write := range map[string]func(io.Writer) error{
		"report":   func(w io.Writer) error { return render.Report(w, style, report) },
		"diff":     func(w io.Writer) error { return render.Diff(w, style, changes) },
		"log":      func(w io.Writer) error { return render.Log(w, style, changes) },
		"clients":  func(w io.Writer) error { return render.Clients(w, style, app.Clients{Clients: usages}) },
		"versions": func(w io.Writer) error { return render.Versions(w, style, versions) },
		"json":     func(w io.Writer) error { return render.Data(w, render.JSON, report) },
		"yaml":     func(w io.Writer) error { return render.Data(w, render.YAML, report) },
		"junit": func(w io.Writer) error {
			return render.ReportJUnit(w, report, func(readiness.Finding) bool { return true })
		},
		"sarif":           func(w io.Writer) error { return render.ReportSARIF(w, report, "dev") },
		"report markdown": func(w io.Writer) error { return render.ReportMarkdown(w, style, report) },
		"plan":            func(w io.Writer) error { return render.Plan(w, style, staged) },
		"plan markdown":   func(w io.Writer) error { return render.PlanMarkdown(w, style, staged) },
		"diff markdown":   func(w io.Writer) error { return render.DiffMarkdown(w, style, changes) },
	} {
		t.Run(name, func(t *testing.T) {
			var buffer bytes.Buffer
			if err := write(&buffer); err != nil {
				t.Fatal(err)
			}
			out := buffer.String()
			if i := strings.IndexFunc(
				out,
				func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) },
			); i >= 0 {
				t.Errorf("a control character gets through: %q", out[i:min(i+20, len(out))])
			}
			if !strings.Contains(out, "img") {
				t.Errorf("the name is lost:\n%s", out)
			}
			var decoded app.Report
			switch name {
			case "json", "yaml":
				if err := yaml.Unmarshal(buffer.Bytes(), &decoded); err != nil || decoded.Findings[0].Subject != hostile {
					t.Errorf("the name does not survive: %v", err)
				}
			case "junit":
				if err := xml.Unmarshal(buffer.Bytes(), new(struct{})); err != nil || strings.Contains(out, "<img") {
					t.Errorf("not text in XML: %v", err)
				}
			case "sarif":
				if !json.Valid(buffer.Bytes()) || regexp.MustCompile(`"text": .*[^\\]\[a`).MatchString(out) {
					t.Errorf("a message holds a link:\n%s", out)
				}
			case "report markdown", "diff markdown", "plan markdown":
				if prose := outsideCode(out); strings.Contains(prose, "img") || strings.Contains(prose, "@all") {
					t.Errorf("a name is outside code:\n%s", prose)
				}
			}
		})
	}
}

// outsideCode drops fenced blocks and code spans: each runs to the next run of as many backticks.
func outsideCode(markdown string) string {
	var prose strings.Builder
	open := ""
	for _, token := range regexp.MustCompile("`+|[^`]+").FindAllString(markdown, -1) {
		switch {
		case open == "" && token[0] == '`':
			open = token
		case open == token:
			open = ""
		case open == "":
			prose.WriteString(token)
		}
	}
	return prose.String()
}

func TestAWrappedNameCannotStartAWorkflowCommand(t *testing.T) {
	report := hostileReport()
	report.Findings[0].Subject = strings.Repeat("x", 95) + " ::error::made up"
	var out strings.Builder
	if err := render.Report(&out, render.Style{}, report); err != nil {
		t.Fatal(err)
	}
	if line := regexp.MustCompile(`(?m)^\s*::.*`).FindString(out.String()); line != "" {
		t.Errorf("GitHub Actions would run %q", line)
	}
}

func TestTablesFitAndKeepNamesWhole(t *testing.T) {
	long := "system:serviceaccount:a-namespace-with-a-long-name:a-service-account-with-a-long-name"
	var usages []diff.Usage
	for _, user := range []string{"ci", long, "運用チーム"} {
		usages = append(usages, diff.Usage{
			User:  user,
			Agent: "inventory-controller",
			Group: "batch", Version: "v1beta1", Resource: "cronjobs",
			Verbs:     snapshot.Writes.Names(),
			Requests:  1234567,
			Estimated: true,
			LastSeen:  time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC),
			Status:    diff.NotServed,
		})
	}
	var plain, coloured strings.Builder
	if err := render.Clients(&plain, render.Style{}, app.Clients{Clients: usages}); err != nil {
		t.Fatal(err)
	}
	columns := map[int]bool{}
	for line := range strings.Lines(plain.String()) {
		if text.StringWidth(strings.TrimSuffix(line, "\n")) > 100 {
			t.Errorf("too wide: %s", line)
		}
		if before, _, found := strings.Cut(line, "~1234567"); found {
			columns[text.StringWidth(before)] = true
		}
	}
	if len(columns) != 1 || !strings.Contains(plain.String(), long) {
		t.Errorf("not aligned, or a name is cut:\n%s", &plain)
	}
	if err := render.Clients(&coloured, render.Style{Colour: true}, app.Clients{Clients: usages}); err != nil {
		t.Fatal(err)
	}
	if coloured.String() == plain.String() || text.StripEscape(coloured.String()) != plain.String() {
		t.Errorf("colour is missing, or changes the text:\n%s", &coloured)
	}
}
