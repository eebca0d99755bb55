package store

import (
	"errors"
	"fmt"
	"runtime/debug"
)

var (
	// ErrNoHistory means that there is no file at the path.
	ErrNoHistory = errors.New("no history")
	// ErrDamaged means that the file fails a check, or is not a history at all.
	ErrDamaged = errors.New("damaged")
	// ErrOtherCluster means that an observation belongs in another history.
	ErrOtherCluster = errors.New("a history holds one cluster")
	// ErrMoved means that an observation may be older than the newest one recorded.
	ErrMoved = errors.New("another observation was recorded meanwhile; try again")
	// ErrUnwritable means that the disk is full, or the file or its folder may not be written.
	ErrUnwritable = errors.New("cannot write")
)

const salvageAdvice = "restore a backup, or save what is readable with `recorder db export --salvage`"

func damaged(path string, cause error) error {
	return fmt.Errorf("the history %s is %w: %w; %s", path, ErrDamaged, cause, salvageAdvice)
}

func foreign(path string) error {
	return fmt.Errorf("%s is not a recorder history, or its start is %w; name another file with --db, or, if it was a history, %s",
		path, ErrDamaged, salvageAdvice)
}

func unwritable(path string, cause error) error {
	return fmt.Errorf("%w %s: %w; check the free space and the permissions there", ErrUnwritable, path, cause)
}

// guard turns a panic or a memory fault in bbolt into ErrDamaged. It is the backstop
// for what checkPages cannot see, such as a file that is cut short while it is mapped.
func guard(path string, fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(path, fmt.Errorf("%v", cause))
		}
	}()
	return fn()
}
