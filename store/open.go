package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"recorder/store/internal/boltpages"
)

// growthStep replaces bbolt's 16 MiB, which is more than most histories ever hold.
const growthStep = 256 << 10

// View calls fn with a consistent view of the history. It never creates or changes a file.
// Writers wait while fn runs, so fn should copy out what it needs and render it later.
// It must not open the same history again, or it could wait for a writer that waits for it.
func View(ctx context.Context, path string, fn func(*Reader) error) error {
	if err := recognize(path); err != nil {
		return err
	}
	leave := enterToRead(ctx, path)
	defer leave()
	return read(ctx, path, path, func(r *Reader) error {
		leave()
		return fn(r)
	})
}

// Update calls fn in one transaction, which is on disk when Update returns nil and has
// no effect otherwise. It creates the history if there is none.
func Update(ctx context.Context, path string, fn func(*Writer) error) error {
	if err := recognize(path); err != nil && !errors.Is(err, ErrNoHistory) {
		return err
	}
	leave, err := enter(ctx, path)
	if err != nil {
		return err
	}
	defer leave()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return create(path, fn)
	}

	// Opening to write already trusts the freelist, so the checks come first.
	// No other writer can come between, since the turnstile is held.
	var current head
	err = read(ctx, path, path, func(r *Reader) error {
		current = r.head
		return r.checkFreelist()
	})
	if err != nil {
		return err
	}
	db, _, err := open(ctx, path, bbolt.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // the commit has been synced
	leave()
	return write(db, &Writer{path: path, head: current}, fn)
}

// recognize refuses what is no history before bbolt, which would adopt an empty file, sees it.
func recognize(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w at %s", ErrNoHistory, path)
	}
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s %w", path, ErrNotAFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	defer func() { _ = file.Close() }()
	if _, intact := boltpages.NewestTransaction(file); intact == 0 {
		return notAHistory(path)
	}
	return nil
}

// open waits for bbolt's lock on an existing file.
func open(ctx context.Context, path string, options bbolt.Options) (db *bbolt.DB, file *os.File, err error) {
	options.Timeout = time.Nanosecond // bbolt's own waiting is slow and cannot be cancelled
	options.NoStatistics = true
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return file, err
	}
	err = await(ctx, path, func() (_ bool, err error) {
		db, err = bbolt.Open(path, fileMode, &options)
		switch _, fromSystem := errors.AsType[syscall.Errno](err); {
		case err == nil || errors.Is(err, bolterrors.ErrTimeout):
			return err == nil, nil
		case !options.ReadOnly:
			return false, unwritable(path, err)
		case fromSystem:
			return false, fmt.Errorf("cannot lock or map %s: %w; keep the history on a local disk", path, err)
		}
		return false, damaged(path, err)
	})
	return db, file, err
}

// read checks the file at source, and calls fn on it. Errors speak of path.
func read(ctx context.Context, source, path string, fn func(*Reader) error) error {
	db, file, err := open(ctx, source, bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	r := &Reader{path: path}
	r.pages, err = boltpages.Check(file)
	if err != nil {
		return damaged(path, err)
	}
	r.tx, err = db.Begin(false)
	if err != nil {
		return damaged(path, err)
	}
	defer r.close()
	if err := r.loadHead(); err != nil {
		return err
	}
	return fn(r)
}

func (r *Reader) checkFreelist() error {
	if err := r.pages.CheckFreelist(); err != nil {
		return damaged(r.path, err)
	}
	return nil
}

func write(db *bbolt.DB, w *Writer, fn func(*Writer) error) (err error) {
	db.AllocSize = growthStep
	w.tx, err = db.Begin(true)
	if err != nil {
		return unwritable(w.path, err)
	}
	defer w.close()
	if err := w.migrate(); err != nil {
		return err
	}
	if err := fn(w); err != nil {
		return err
	}
	return w.commit()
}

// create makes a new history appear whole or not at all. The caller holds the turnstile.
func create(path string, fn func(*Writer) error) error {
	draft := clearDraft(path)
	defer func() { _ = os.Remove(draft) }()
	if err := build(draft, path, fn); err != nil {
		return err
	}
	return publish(draft, path)
}

// clearDraft frees and returns the name under which a history is built. The turnstile
// guards it, and it is fixed so that what a crash leaves is cleared away by the next try.
func clearDraft(path string) string {
	draft := resolve(path) + ".partial"
	_ = os.Remove(draft)
	return draft
}

// build writes a new history to draft, which is absent or empty. Errors speak of path.
func build(draft, path string, fn func(*Writer) error) error {
	options := bbolt.Options{PageSize: boltpages.PageSize, NoSync: true, NoGrowSync: true, Timeout: lockTimeout}
	db, err := bbolt.Open(draft, fileMode, &options)
	if err != nil {
		return unwritable(path, err)
	}
	defer func() { _ = db.Close() }()
	if err := write(db, &Writer{path: path, head: head{Format: format}, draft: true}, fn); err != nil {
		return err
	}
	if err := db.Sync(); err != nil {
		return unwritable(path, err)
	}
	return nil
}

// publish gives a synced draft a name that must be free. The caller removes the draft.
func publish(draft, path string) error {
	if os.Link(draft, path) == nil {
		syncFolder(path)
		return nil
	}
	// Some file systems have no hard links.
	if err := mustBeNew(path); err != nil {
		return err
	}
	return replace(draft, path)
}

func replace(draft, path string) error {
	if err := os.Rename(draft, path); err != nil {
		return unwritable(path, err)
	}
	syncFolder(path)
	return nil
}

func mustBeNew(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w and is never overwritten; name a new file", path, fs.ErrExist)
	}
	return nil
}

// syncFolder makes a new name survive a power cut, on the systems that can sync a folder.
func syncFolder(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
