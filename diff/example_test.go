package diff_test

import (
	"fmt"
	"log"

	"recorder/diff"
	"recorder/snapshot/lifecycle"
)

func ExampleCompare() {
	changes, err := diff.Compare(lifecycle.SurfaceAt(24), lifecycle.SurfaceAt(25), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		if change.Group == "batch" {
			fmt.Println(change.Type, change.API(), "->", change.Replacement)
		}
	}
	// Output: version-removed batch/v1beta1 cronjobs -> batch/v1
}
