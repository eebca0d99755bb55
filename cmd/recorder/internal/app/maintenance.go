package app

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"recorder/snapshot/files"
	"recorder/store"
)

// Verified is a history that passed every check.
type Verified struct {
	Document
	History string `json:"history"`
	store.Verified
}

// Verify checks the whole history, and that it once had a saved head, if one is given.
func (h History) Verify(ctx context.Context, savedHead string) (Verified, error) {
	verified := Verified{Document: NewDocument(), History: h.Path}
	err := h.WithFile(ctx, func(path string) (err error) {
		verified.Verified, err = store.Verify(ctx, path, savedHead)
		return err
	})
	return verified, err
}

// Import builds the history, which must not exist, from an export.
func (h History) Import(ctx context.Context, export io.Reader) (Verified, error) {
	if err := h.Writable(); err != nil {
		return Verified{}, err
	}
	if err := store.Import(ctx, h.Path, files.Text(export)); err != nil {
		return Verified{}, err
	}
	return h.Verify(ctx, "")
}

// Pruned is what a prune dropped, or would drop.
type Pruned struct {
	Document
	Before time.Time `json:"before"`
	// CallsBefore is earlier than Before where the window has spared calls.
	CallsBefore time.Time `json:"callsBefore"`
	DryRun      bool      `json:"dryRun"`
	store.Pruned
}

// DefaultWindow is how long a call counts as evidence, unless a setting says otherwise.
const DefaultWindow = 30 * 24 * time.Hour

// EvidenceSince is the time from which no pruning drops calls: a verdict rests on them, and would
// be ready without them. The default counts too, since a later report may not share these settings.
func (h History) EvidenceSince() time.Time { return h.Now().UTC().Add(-max(h.Window, DefaultWindow)) }

// Prune drops what no answer about a REF or later depends on.
func (h History) Prune(ctx context.Context, before string, dryRun bool) (Pruned, error) {
	pruned := Pruned{Document: NewDocument(), DryRun: dryRun}
	if err := h.Writable(); err != nil {
		return pruned, err
	}
	err := h.read(ctx, func(p *past) (err error) {
		pruned.Before, err = p.start(before)
		return err
	})
	if err == nil && pruned.Before.After(h.Now()) {
		return pruned, fmt.Errorf("--before %s lies in the future, so everything would go; give a time in the past, such as 52w", before)
	}
	if err == nil {
		pruned.CallsBefore = slices.MinFunc([]time.Time{pruned.Before, h.EvidenceSince()}, time.Time.Compare)
		pruned.Pruned, err = store.Prune(ctx, h.Path, store.PruneOptions{
			Before: pruned.Before, KeepCallsSince: pruned.CallsBefore, DryRun: dryRun, Settling: h.Settling,
		})
	}
	return pruned, err
}
