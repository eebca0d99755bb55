package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Backup writes a consistent, verified copy of a history to a new file. It is safe beside a daemon.
func Backup(ctx context.Context, path, dest string) error {
	if err := recognize(path); err != nil {
		return err
	}
	if err := mustBeNew(dest); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(dest), filepath.Base(dest)+".*.partial")
	if err != nil {
		return unwritable(dest, err)
	}
	defer discard(draft)
	if err := copyTo(ctx, path, draft); err != nil {
		return err
	}
	err = read(ctx, draft.Name(), path, func(r *Reader) error {
		_, err := r.verify(ctx, hash{})
		return err
	})
	if err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return unwritable(dest, err)
	}
	if err := draft.Close(); err != nil {
		return unwritable(dest, err)
	}
	return publish(draft.Name(), dest)
}

// Copy writes a consistent copy of the history's file. However slow out is, no one waits for it.
func Copy(ctx context.Context, path string, out io.Writer) error {
	return withSpool(path, func(spool *os.File) error {
		if err := copyTo(ctx, path, spool); err != nil {
			return err
		}
		if _, err := spool.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := io.Copy(out, spool)
		return err
	})
}

func copyTo(ctx context.Context, path string, file *os.File) error {
	return View(ctx, path, func(r *Reader) error {
		if _, err := r.tx.WriteTo(file); err != nil {
			return unwritable(file.Name(), err)
		}
		return nil
	})
}

// withSpool lends fn a private temporary file. A container often has no writable
// folder but the history's, so that is the second choice.
func withSpool(path string, fn func(*os.File) error) error {
	const pattern = "recorder-*.partial"
	spool, err := os.CreateTemp("", pattern)
	if err != nil {
		spool, _ = os.CreateTemp(filepath.Dir(path), pattern)
		if spool == nil {
			return fmt.Errorf("cannot make a temporary file: %w; set TMPDIR to a writable folder", err)
		}
	}
	defer discard(spool)
	return fn(spool)
}

func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
