package store

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
)

var (
	// ErrNoHistory means that there is no file at the path.
	ErrNoHistory = errors.New("no history")
	// ErrNotAFile means that the path names a folder or a device.
	ErrNotAFile = errors.New("is not a file")
	// ErrDamaged means that the file fails a check, or is not a history at all.
	ErrDamaged = errors.New("damaged")
	// ErrNotAHistory is the ErrDamaged of a file that does not start as a history does.
	ErrNotAHistory = fmt.Errorf("is not a recorder history, or its start is %w", ErrDamaged)
	// ErrBeyondSaving is the ErrDamaged of a file in which a salvage finds nothing.
	ErrBeyondSaving = fmt.Errorf("is %w beyond saving, or is no recorder history: it holds no readable record", ErrDamaged)
	// ErrOtherCluster means that an observation belongs in another history.
	ErrOtherCluster = errors.New("a history holds one cluster")
	// ErrMoved means that an observation may be older than the newest one recorded.
	ErrMoved = errors.New("another observation was recorded meanwhile; try again")
	// ErrNoObservation means that no observation has the number that was asked for.
	ErrNoObservation = errors.New("has no observation")
	// ErrUnwritable means that the disk is full, or the file or its folder may not be written.
	ErrUnwritable = errors.New("cannot write")
	// ErrClaimed means that the history has a daemon already.
	ErrClaimed = errors.New("another daemon is recording")
	// ErrHistoryExists means that an import was aimed at a file that exists.
	ErrHistoryExists = fmt.Errorf("%w, and an import never overwrites", fs.ErrExist)
	// ErrNotAnExport means that the input of an import does not start as an export does.
	ErrNotAnExport = errors.New("this is not the export of a history")
	// ErrNotAHead means that a saved head is not a hash.
	ErrNotAHead = errors.New("is not a head")
)

func damaged(path string, cause error) error {
	return fmt.Errorf("the history %s is %w: %w", path, ErrDamaged, cause)
}

func notAHistory(path string) error { return fmt.Errorf("%s %w", path, ErrNotAHistory) }

func unwritable(path string, cause error) error {
	return fmt.Errorf("%w %s: %w; check the free space and the permissions there", ErrUnwritable, path, cause)
}

// catchFaults turns a panic or a memory fault in bbolt into ErrDamaged. It is the backstop
// for what the check of pages cannot see, such as a file that is cut short while it is mapped.
func catchFaults(path string, fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(path, fmt.Errorf("%v", cause))
		}
	}()
	return fn()
}
