package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/store"
)

func TestAnAbsentHistoryIsNotCreatedByReading(t *testing.T) {
	path := newPath(t)
	for _, err := range everyOperation(t, path) {
		refused(t, err, "no history at", path)
		same(t, "wraps ErrNoHistory", true, errors.Is(err, store.ErrNoHistory))
	}
	same(t, "files", nil, listFolder(path))
	refused(t, errorOf(answers(filepath.Dir(path), epoch)), "is not a file")
}

func TestAFailedUpdateHasNoEffect(t *testing.T) {
	path, failure := newPath(t), errors.New("changed my mind")
	fail := func() {
		same(t, "error is passed on", true, errors.Is(store.Update(t.Context(), path, func(w *store.Writer) error {
			must(t, w.AddTally(minutes(1, 3), epoch))
			return failure
		}), failure))
	}
	fail()
	same(t, "files", []string{"history.db.lock"}, listFolder(path))
	got(record(path, observed(epoch, 30, "a")))
	before := got(os.ReadFile(path))
	fail()
	same(t, "file", string(before), string(got(os.ReadFile(path))))
}

func TestReadersAndWritersWithAPruneAmongThemLoseNothing(t *testing.T) {
	const writers, readers = 10, 9
	path, rounds := newPath(t), trials(5, 12)
	var writing, reading errgroup.Group
	var done atomic.Bool
	for writer := range writers { // they also race to create the file
		writing.Go(func() error {
			for round := range rounds {
				id := writer*rounds + round
				if _, err := record(path, observed(epoch, 30, fmt.Sprint(id))); err != nil {
					return err
				}
				err := store.Update(t.Context(), path, func(w *store.Writer) error { return w.AddTally(minutes(id, id), epoch) })
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	var prunes, reads atomic.Int64
	repeat := func(count *atomic.Int64, do func() error) {
		reading.Go(func() error {
			for !done.Load() {
				if err := do(); err == nil {
					count.Add(1)
				} else if !errors.Is(err, store.ErrNoHistory) {
					return err
				}
			}
			return nil
		})
	}
	repeat(&prunes, func() error { return errorOf(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch})) })
	for range readers {
		// These overlap without a break, so bbolt's lock alone would never let a writer in.
		repeat(&reads, func() error {
			return store.View(t.Context(), path, func(r *store.Reader) error {
				time.Sleep(10 * time.Millisecond)
				return errorOf(r.Surface(got(r.Timeline()).Newest().Number))
			})
		})
	}
	err := writing.Wait()
	done.Store(true)
	must(t, errors.Join(err, reading.Wait()))
	same(t, "observations", writers*rounds, verify(t, path).Observations)
	same(t, "requests", uint64(writers*rounds), totalOf(path).Requests)
	same(t, "prunes and reads got their turns", true, prunes.Load() > 1 && reads.Load() > readers)
}

func TestWaitingForALockEndsWithTheContext(t *testing.T) {
	path := newPath(t)
	got(record(path, observed(epoch, 30, "a")))
	must(t, store.Update(t.Context(), path, func(*store.Writer) error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		err := store.View(ctx, path, func(*store.Reader) error { return nil })
		same(t, "timed out", true, errors.Is(err, context.DeadlineExceeded))
		return nil
	}))
	verify(t, path)
}

func TestAWriterThatWaitsForAStuckReaderSaysSoAndKeepsNoOtherReaderOut(t *testing.T) {
	path, waiting := newPath(t), make(chan string, 10)
	got(record(path, observed(epoch, 30, "a")))
	var writer errgroup.Group
	must(t, store.View(t.Context(), path, func(*store.Reader) error {
		ctx := store.WithWaitNotice(t.Context(), func(path string) { waiting <- path })
		writer.Go(func() error {
			return store.Update(ctx, path, func(w *store.Writer) error { return w.AddTally(minutes(1, 3), epoch) })
		})
		same(t, "what the writer waits for", path, <-waiting)
		same(t, "requests that another reader sees", 0, totalOf(path).Requests)
		return nil
	}))
	must(t, writer.Wait())
	same(t, "requests once the writer had its turn", 3, totalOf(path).Requests)
}

func TestASecondDaemonIsRefusedUntilTheFirstLetsGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history.db")
	release := got(store.ClaimDaemon(path))
	refused(t, errorOf(store.ClaimDaemon(path)), "another daemon")
	got(record(path, observed(epoch, 30, "a")))
	release()
	got(store.ClaimDaemon(path))()
	same(t, "files", true, slices.Contains(listFolder(path), "history.db"))
}
