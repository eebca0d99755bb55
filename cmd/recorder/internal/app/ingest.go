package app

import (
	"context"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/counters/prometheus"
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
	// Prometheus is set if one was read.
	Prometheus *Scraped `json:"prometheus,omitempty"`
}

// Ingest tallies audit logs into the history, in one transaction: after an error nothing of them is there.
func (h History) Ingest(ctx context.Context, inputs []audit.Input, options audit.Options) (Ingested, error) {
	return h.IngestWith(ctx, nil, inputs, options)
}

// IngestWith is Ingest with the request counters of a Prometheus too, unless that is nil. There may then be no logs.
func (h History) IngestWith(ctx context.Context, from *prometheus.Client, inputs []audit.Input, options audit.Options) (Ingested, error) {
	if err := h.Writable(); err != nil {
		return Ingested{}, err
	}
	// A history that cannot be used is better refused before gigabytes are read.
	before, err := h.Progress(ctx)
	if err != nil {
		return Ingested{}, err
	}
	if from != nil && len(inputs) == 0 {
		scraped, err := h.Scrape(ctx, from, false)
		return h.ingested(audit.Summary{}, scraped), err
	}
	var counts *snapshot.Counts
	if from != nil {
		counts, err = h.readPrometheus(ctx, from, false)
		if err != nil {
			return Ingested{}, err
		}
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
	var scraped *Scraped
	err = h.Update(ctx, func(writer *store.Writer) (err error) {
		summary, err = reading.Commit(ctx, reading.Logs(), func(tally *snapshot.Tally) error { return writer.AddTally(tally, h.Now()) })
		if err == nil && from != nil {
			scraped, err = h.addScraped(writer, from, counts)
		}
		if err != nil {
			return err
		}
		return writer.CompactCalls(h.Now())
	})
	return h.ingested(summary, scraped), err
}

func (h History) ingested(summary audit.Summary, scraped *Scraped) Ingested {
	return Ingested{
		Document: NewDocument(), History: h.Path, Files: summary.Files, Events: summary.Events, Period: summary.Period,
		Holes: listOf(summary.Holes), Future: summary.Future, WritesOnly: summary.WritesOnly, Shapes: listOf(summary.Shapes),
		Broken: summary.Broken, FirstBroken: listOf(summary.FirstBroken), Damaged: summary.Damaged(),
		PassedOver: listOf(summary.PassedOver), Prometheus: scraped,
	}
}

// listOf makes a nil slice encode as [].
func listOf[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
