package snapshot_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// A group's preferred version need not hold each of its resources.
func ExampleSurface() {
	surface := snapshot.NewSurface()
	surface.AddResources(&metav1.APIResourceList{GroupVersion: "batch/v1", APIResources: []metav1.APIResource{{Name: "jobs", Kind: "Job"}}})
	surface.AddResources(
		&metav1.APIResourceList{GroupVersion: "batch/v1beta1", APIResources: []metav1.APIResource{{Name: "cronjobs", Kind: "CronJob"}}},
	)
	for _, resource := range surface.Sorted() {
		fmt.Println(resource, "preferred", surface.Groups[resource.Group].Preferred(), "most stable", resource.MostStable())
	}
	// Output:
	// cronjobs.batch preferred v1 most stable v1beta1
	// jobs.batch preferred v1 most stable v1
}
