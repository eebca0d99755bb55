package app

import (
	"context"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/store"
)

// Ingested is what one ingest read.
type Ingested struct {
	Document
	History string `json:"history"`
	Files   int    `json:"files"`
	Events  int    `json:"events"`
	snapshot.Period
	WritesOnly  bool           `json:"writesOnly"`
	Shapes      []string       `json:"shapes"`
	Broken      int            `json:"broken"`
	FirstBroken []audit.Broken `json:"firstBroken"`
	// Damaged is set if more than a trace was broken.
	Damaged    bool     `json:"damaged"`
	PassedOver []string `json:"passedOver"`
}

// Ingest tallies audit logs into the history. It sets options.Commit.
func (h History) Ingest(ctx context.Context, inputs []audit.Input, options audit.Options) (Ingested, error) {
	if err := h.Writable(); err != nil {
		return Ingested{}, err
	}
	// A history that cannot be used is better refused before gigabytes are read.
	if err := h.readIfAny(ctx, func(*past) error { return nil }); err != nil {
		return Ingested{}, err
	}
	options.Commit = func(tally *snapshot.Tally) error {
		return h.Update(ctx, func(writer *store.Writer) error {
			if err := writer.AddTally(tally, h.Now()); err != nil {
				return err
			}
			if last := len(tally.Coverage.Logged) > 0; last {
				return writer.CompactCalls(h.Now())
			}
			return nil
		})
	}
	summary, err := audit.ReadAll(ctx, inputs, options)
	return Ingested{
		Document: NewDocument(), History: h.Path, Files: summary.Files, Events: summary.Events, Period: summary.Period,
		WritesOnly: summary.WritesOnly, Shapes: listOf(summary.Shapes), Broken: summary.Broken,
		FirstBroken: listOf(summary.FirstBroken), Damaged: summary.Damaged(), PassedOver: listOf(summary.PassedOver),
	}, err
}

// listOf makes a nil slice encode as [].
func listOf[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
