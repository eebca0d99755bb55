package readiness_test

import (
	"fmt"
	"log"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

func ExampleAssess() {
	job := snapshot.Manifest{
		APIVersion: snapshot.ParseGroupVersion("batch/v1beta1"), Kind: "CronJob",
		Name: "cleanup",
		File: "jobs.yaml",
		Line: 1,
	}
	report, err := readiness.Assess(readiness.Input{
		Target:   readiness.Target{Release: 25},
		Evidence: snapshot.Evidence{Manifests: []snapshot.Manifest{job}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
	for _, finding := range report.Findings {
		fmt.Println(finding.Subject)
		fmt.Println(finding.Message)
		fmt.Println(finding.Fix)
	}
	// Output:
	// blocked
	// jobs.yaml:1 CronJob cleanup
	// Removed in 1.25: applying these manifests fails.
	// Change the manifest to batch/v1, with any fields that differ there.
}
