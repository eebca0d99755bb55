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
	Holes []snapshot.Period `json:"holes"`
	// Future counts the events that are dated after now.
	Future      int            `json:"future"`
	WritesOnly  bool           `json:"writesOnly"`
	Shapes      []string       `json:"shapes"`
	Broken      int            `json:"broken"`
	FirstBroken []audit.Broken `json:"firstBroken"`
	// Damaged is set if more than a trace was broken.
	Damaged    bool     `json:"damaged"`
	PassedOver []string `json:"passedOver"`
}

// Ingest tallies audit logs into the history, in one transaction: after an error nothing of them is there.
func (h History) Ingest(ctx context.Context, inputs []audit.Input, options audit.Options) (Ingested, error) {
	if err := h.Writable(); err != nil {
		return Ingested{}, err
	}
	// A history that cannot be used is better refused before gigabytes are read.
	before, err := h.Progress(ctx)
	if err != nil {
		return Ingested{}, err
	}
	options.Known = before.Audit.Cluster
	if options.Now == nil {
		options.Now = h.Now
	}
	reading := audit.NewIntake(options).Begin()
	defer reading.Close()
	if err := reading.ReadWhole(ctx, inputs); err != nil {
		return Ingested{}, err
	}
	var summary audit.Summary
	err = h.Update(ctx, func(writer *store.Writer) (err error) {
		summary, err = reading.Commit(ctx, reading.Logs(), func(tally *snapshot.Tally) error { return writer.AddTally(tally, h.Now()) })
		if err != nil {
			return err
		}
		return writer.CompactCalls(h.Now())
	})
	return Ingested{
		Document: NewDocument(), History: h.Path, Files: summary.Files, Events: summary.Events, Period: summary.Period,
		Holes: listOf(summary.Holes), Future: summary.Future, WritesOnly: summary.WritesOnly, Shapes: listOf(summary.Shapes),
		Broken: summary.Broken, FirstBroken: listOf(summary.FirstBroken), Damaged: summary.Damaged(),
		PassedOver: listOf(summary.PassedOver),
	}, err
}

// listOf makes a nil slice encode as [].
func listOf[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
