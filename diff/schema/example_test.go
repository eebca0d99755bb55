package schema_test

import (
	"fmt"
	"log"

	"recorder/diff/schema"
)

func ExampleCompare() {
	from := schema.Schema{JSON: []byte(`{"type": "object", "properties": {"spec": {"type": "object", "properties": {
		"mode": {"type": "string", "enum": ["Fast", "Safe"]},
		"size": {"type": "integer"}}}}}`)}
	to := schema.Schema{JSON: []byte(`{"type": "object", "properties": {"spec": {"type": "object", "properties": {
		"mode": {"type": "string", "enum": ["Safe"]},
		"zone": {"type": "string"}}}}}`)}

	result, err := schema.Compare(from, to)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range result.Changes {
		fmt.Printf("%s: %s (breaking: %t)\n", change.Path, change.Detail, change.Breaking)
	}
	// Output:
	// .spec.size: field removed (breaking: true)
	// .spec.mode: enum loses "Fast" (breaking: true)
	// .spec.zone: field added (breaking: false)
}
