package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// lockTimeout is how long one lock is waited for.
	lockTimeout = time.Minute
	// readerTurnTimeout is how long a reader waits at the turnstile before it goes around it.
	readerTurnTimeout = 500 * time.Millisecond
	// noticeableWait is longer than the transactions of a daemon, which a command often meets.
	noticeableWait = 200 * time.Millisecond
	// pollInterval is the longest pause between two tries for a lock.
	pollInterval = 4 * time.Millisecond

	fileMode   = 0o600
	folderMode = 0o700
)

type waitNoticeKey struct{}

// WithWaitNotice returns a context under which notice is called as soon as a wait for another
// process becomes noticeable. One operation can wait several times.
func WithWaitNotice(ctx context.Context, notice func(path string)) context.Context {
	return context.WithValue(ctx, waitNoticeKey{}, notice)
}

// await calls try until it gets its lock. The pauses are random so that every waiter has the same chance.
func await(ctx context.Context, path string, try func() (bool, error)) error {
	busy := fmt.Errorf("%s has been locked by another process for %s; let it finish, or stop it, and try again", path, lockTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, busy)
	defer cancel()
	notice, _ := ctx.Value(waitNoticeKey{}).(func(string))
	for started := time.Now(); ctx.Err() == nil; time.Sleep(rand.N(pollInterval)) {
		if locked, err := try(); locked || err != nil {
			return err
		}
		if notice != nil && time.Since(started) > noticeableWait {
			notice(path)
			notice = nil
		}
	}
	return context.Cause(ctx)
}

// enter takes the turnstile, a lock that is held while waiting for bbolt's lock on the file.
// So whoever holds it is next, and neither a stream of readers nor a busy writer can keep
// others out. Whoever creates or replaces the file holds it until that is done.
// Leaving twice is harmless.
func enter(ctx context.Context, path string) (leave func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return nil, unwritable(path, err)
	}
	return lockTurnstile(ctx, path, os.O_CREATE|os.O_RDWR)
}

// enterToRead creates nothing, and does not wait long: the turnstile may be held by a suspended
// reader, or by a writer that waits for one. Without it a reader is still safe, only not fair.
func enterToRead(ctx context.Context, path string) (leave func()) {
	ctx, cancel := context.WithTimeout(ctx, readerTurnTimeout)
	defer cancel()
	leave, _ = lockTurnstile(ctx, path, os.O_RDONLY)
	return leave
}

// lockTurnstile returns a leave that may be called after an error too.
func lockTurnstile(ctx context.Context, path string, flag int) (leave func(), err error) {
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
		return nil, fmt.Errorf("%w into %s", ErrClaimed, path)
	}
	return func() { _ = claim.Unlock() }, nil
}
