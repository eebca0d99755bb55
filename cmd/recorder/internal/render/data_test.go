package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/plan"
	"recorder/diff/readiness"
)

// FuzzData holds both formats to the standard encoder. Its YAML parser has the most words that are no strings.
func FuzzData(f *testing.F) {
	for _, text := range []string{
		"", "word", "a.b/c-d_1", "No", "null", "~", "1e3", "2027-01-02", "- a", "a: b", "a #b", `a": "b`, `ends in \`, "a,", "{",
		"]", " a ",
		"a\nb", "\x1b\x7f", "\u0085\u2028\u202e", "\ufeff", "運用 🚀", "\xff", "<&>", strings.Repeat("long ", 500),
	} {
		f.Add(text)
	}
	type node struct {
		Text     string     `json:"text"`
		Number   int        `json:"number,omitempty"`
		Texts    []string   `json:"texts"`
		Grid     [][]string `json:"grid,omitempty"`
		Empty    struct{}   `json:"on"`
		Children []node     `json:"children,omitempty"`
		Empties  []struct{} `json:"empties,omitempty"`
	}
	f.Fuzz(func(t *testing.T, text string) {
		document := node{Text: text, Texts: []string{text, text}, Grid: [][]string{{text, text}, {}, {text}},
			Empties: make([]struct{}, 2), Children: []node{
				{Number: -1, Children: []node{{Text: text, Texts: []string{}}}}, {Text: text},
			}}
		var want node
		standard, err := json.Marshal(document)
		if err != nil || json.Unmarshal(standard, &want) != nil {
			t.Fatal(err)
		}
		for _, format := range []Format{JSON, YAML} {
			var out bytes.Buffer
			if err := Data(&out, format, document); err != nil {
				t.Fatal(err)
			}
			data := out.Bytes()
			if format == YAML {
				data, err = yaml.YAMLToJSONStrict(data)
				if err != nil {
					t.Fatalf("%v in\n%s", err, &out)
				}
			}
			var got node
			if err := json.Unmarshal(data, &got); err != nil || !cmp.Equal(want, got) {
				t.Errorf("%s: %v %s in\n%s", format, err, cmp.Diff(want, got), &out)
			}
		}
	})
}

func TestAStreamedReportOrPlanIsTheSameText(t *testing.T) {
	finding := readiness.Finding{Subject: "\nfindings: [] \u202e", Evidence: []readiness.Fact{{Detail: `"findings": []`}}}
	for _, findings := range [][]readiness.Finding{{}, {finding}, {finding, finding}} {
		for _, format := range []Format{JSON, YAML} {
			report := app.Report{Cluster: finding.Subject, Target: finding.Evidence[0].Detail, Findings: findings}
			var want, got bytes.Buffer
			if err := errors.Join(Data(&want, format, report), ReportData(&got, format, report)); err != nil {
				t.Fatal(err)
			}
			stages := []plan.Stage{{Steps: []plan.Step{{Findings: []string{}}}}}
			planned := app.Plan{Report: report.Report, Stages: stages}
			if err := errors.Join(Data(&want, format, planned), PlanData(&got, format, planned)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want.String(), got.String()); diff != "" {
				t.Error(diff)
			}
		}
	}
}
