package schema

import "errors"

// Compare lists what changes when the schema to replaces the schema from.
func Compare(from, to Schema) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
