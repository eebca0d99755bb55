package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// patience is how long one lock is waited for.
	patience = time.Minute
	// pollInterval is the longest pause between two tries for a lock.
	pollInterval = 4 * time.Millisecond

	fileMode   = 0o600
	folderMode = 0o700
)

// await calls try until it gets its lock. The pauses are random so that every waiter has the same chance.
func await(ctx context.Context, path string, try func() (bool, error)) error {
	busy := fmt.Errorf("%s has been locked by another process for %s; let it finish, or stop it, and try again", path, patience)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, busy)
	defer cancel()
	for ctx.Err() == nil {
		if locked, err := try(); locked || err != nil {
			return err
		}
		time.Sleep(rand.N(pollInterval))
	}
	return context.Cause(ctx)
}

// enter takes the turnstile, which is held while waiting for bbolt's lock on the file.
// So whoever holds it is next, and neither a stream of readers nor a busy writer can keep
// others out. Whoever creates or replaces the file holds it until that is done.
// Leaving twice is harmless.
func enter(ctx context.Context, path string) (leave func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return nil, unwritable(path, err)
	}
	return takeTurn(ctx, path, os.O_CREATE|os.O_RDWR)
}

// enterToRead creates nothing. Without the turnstile a reader is still safe, only not fair.
func enterToRead(ctx context.Context, path string) (leave func(), err error) {
	leave, err = takeTurn(ctx, path, os.O_RDONLY)
	if errors.Is(err, ErrUnwritable) {
		return func() {}, nil
	}
	return leave, err
}

func takeTurn(ctx context.Context, path string, flag int) (leave func(), err error) {
	turnstile := flock.New(resolve(path)+".lock", flock.SetFlag(flag), flock.SetPermissions(fileMode))
	err = await(ctx, path, func() (bool, error) {
		locked, err := turnstile.TryLock()
		if err != nil {
			return false, unwritable(path, err)
		}
		return locked, nil
	})
	return func() { _ = turnstile.Unlock() }, err
}

// resolve follows symbolic links, so that all names of a file share its locks and a prune replaces the file itself.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// ClaimDaemon makes the caller the only daemon of a history until it calls release or dies.
func ClaimDaemon(path string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return nil, unwritable(path, err)
	}
	claim := flock.New(resolve(path)+".daemon", flock.SetPermissions(fileMode))
	claimed, err := claim.TryLock()
	if err != nil {
		return nil, unwritable(path, err)
	}
	if !claimed {
		return nil, fmt.Errorf("another daemon is recording into %s; stop it, or name another file with --db", path)
	}
	return func() { _ = claim.Unlock() }, nil
}
