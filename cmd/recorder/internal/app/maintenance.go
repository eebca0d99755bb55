package app

import (
	"context"
	"fmt"
	"io"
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
	DryRun bool      `json:"dryRun"`
	store.Pruned
}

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
		pruned.Pruned, err = store.Prune(ctx, h.Path, store.PruneOptions{Before: pruned.Before, DryRun: dryRun, Settling: h.Settling})
	}
	return pruned, err
}
