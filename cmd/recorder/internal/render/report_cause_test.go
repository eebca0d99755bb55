package render_test

import (
	"fmt"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
)

func TestALargeCauseIsAFewLinesAndComesAfterDataLoss(t *testing.T) {
	var report app.Report
	for i := range 2000 {
		report.Findings = append(report.Findings, readiness.Finding{
			Rule: readiness.ManagedFields, Severity: readiness.Blocker, Subject: fmt.Sprint("widget ", i), Message: "Apply fails.",
			Evidence: []readiness.Fact{{Detail: "applied"}},
			Steps:    []readiness.Step{{Do: "Patch it:", Run: fmt.Sprint("kubectl patch ", i)}},
		})
	}
	report.Findings = append(report.Findings, readiness.Finding{
		Rule: readiness.ObjectPruned, Severity: readiness.Blocker, LosesData: true, Subject: "cake", Resource: "cakes", Owner: "bakers",
	})
	var out strings.Builder
	if err := render.Report(&out, render.Style{}, report); err != nil {
		t.Fatal(err)
	}
	rest := out.String()
	for _, text := range []string{
		"DATA LOSS: cakes", "bakers 1", "BLOCKER object-pruned", "BLOCKER managed-fields", "1997 more", "2000 commands",
	} {
		_, after, found := strings.Cut(rest, text)
		if !found {
			t.Errorf("%q is missing, or out of order", text)
		}
		rest = after
	}
	if lines := strings.Count(out.String(), "\n"); t.Failed() || lines > 24 {
		t.Errorf("got %d lines:\n%s", lines, &out)
	}
}
