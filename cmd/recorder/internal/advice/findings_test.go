package advice

import (
	"testing"

	"recorder/diff/readiness"
)

func TestFindingsKeepsTheFixInStep(t *testing.T) {
	findings := []readiness.Finding{{API: "example.com/v1beta1", Resource: "a b", Steps: []readiness.Step{
		{Do: "Find the caller.", Remedy: readiness.FindCaller},
		{Do: "The calls count.", Remedy: readiness.WaiveOnceStopped},
		{Do: "Rest."},
	}}}
	const want = `1. Find the caller:
   recorder ingest AUDIT-LOG && recorder clients 'a b.example.com'
2. The calls count. Once nothing will repeat them, waive the finding or shorten --since.
3. Rest.`
	for range 2 {
		Findings(findings)
		if got := findings[0].Fix; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
