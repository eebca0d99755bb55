package readiness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"recorder/snapshot"
)

const schemaPath = "../../docs/report.schema.json"

// validate checks a report, as the command prints it, against the published schema.
func validate(t *testing.T, report Report) error {
	t.Helper()
	report.Coverage = slices.Clone(report.Coverage)
	for i := range report.Coverage {
		report.Coverage[i].Remedy = "" // the command puts it into words
	}
	text, err := json.Marshal(struct {
		SchemaVersion int `json:"schemaVersion"`
		Report
	}{1, report})
	if err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	return compiler.MustCompile(schemaPath).Validate(document)
}

func TestTheSchemaRefuses(t *testing.T) {
	for name, spoil := range map[string]func(*Report){
		"a null list":            func(r *Report) { r.Coverage = nil },
		"ready with a blocker":   func(r *Report) { r.Verdict = Ready },
		"an unknown rule":        func(r *Report) { r.Findings[0].Rule = "other" },
		"a blocker with no fix":  func(r *Report) { r.Findings[0].Steps = []Step{} },
		"a time that is not UTC": func(r *Report) { r.Time = r.Time.In(time.FixedZone("", 3600)) },
	} {
		w := newWorld()
		w.object(policies, "a")
		report := w.assess(t)
		spoil(&report)
		if validate(t, report) == nil {
			t.Errorf("it accepts %s", name)
		}
	}
}

func TestEveryRuleIsDocumented(t *testing.T) {
	for path, quote := range map[string]string{schemaPath: `"`, "../../docs/rules.md": "`"} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, rule := range append([]rule{{name: UnusedWaiver}}, rules...) {
			if !strings.Contains(string(text), quote+string(rule.name)+quote) {
				t.Errorf("%s lacks %s", path, rule.name)
			}
		}
	}
}

func TestManifestsThatNothingDefinesAreCounted(t *testing.T) {
	w := newWorld()
	w.file(1, manifest("other.test/v1", "Thing", "a"))
	w.file(9, manifest("other.test/v1", "Item", "b"))
	if got := w.assess(t).NotJudged; !slices.Equal(got, []NotJudged{{"other.test/v1", 2}}) {
		t.Errorf("got %v", got)
	}
}

// BenchmarkAssess grows objects, identities and the builds of one client together, and all of them give findings.
func BenchmarkAssess(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			w := newWorld()
			w.chartWithOperator("v1*")
			for i := range size {
				name := fmt.Sprintf("n%06d", i)
				w.object(oldWidgets, name, wrote("app", "example.com/v1beta1", day))
				w.object(oldJobs, name, wrote("app", "batch/v1", 9*day))
				w.call(name+" kubectl/1", snapshot.Patch, oldJobs, day, name)
				w.call("ci app/old"+name, snapshot.List, oldJobs, 2*day)
				w.call("ci app/new"+name, snapshot.List, newJobs, 3*day-time.Duration(i/(size-1))*2*day)
			}
			for b.Loop() {
				b.ReportMetric(float64(len(w.assess(b).Findings)), "findings")
			}
		})
	}
}
