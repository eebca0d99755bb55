// Package daemon is `recorder run`.
package daemon

import (
	"context"
	"errors"
)

// Run records until ctx ends.
func Run(context.Context, Config) error { return errors.ErrUnsupported }
