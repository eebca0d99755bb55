// Package advice says what to try, in this program's flags and commands. The library
// packages know neither: they give a typed error, or a snapshot.Remedy.
package advice

import (
	"errors"
	"fmt"
)

// advisers each know the errors of one area, and return "" for any other.
var advisers = []func(error) string{forCluster, forStore, forAudit, forFiles, forCatalog, forPrometheus}

// advised is an error that says what to try already.
type advised struct{ error }

func (a advised) Unwrap() error { return a.error }

// On returns the error followed by what to try, if anything is known to help.
func On(err error) error {
	if _, done := errors.AsType[advised](err); done || err == nil {
		return err
	}
	for _, adviser := range advisers {
		if try := adviser(err); try != "" {
			return advised{fmt.Errorf("%w; %s", err, try)}
		}
	}
	return err
}
