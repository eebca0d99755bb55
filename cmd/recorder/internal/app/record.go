package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"recorder/cmd/recorder/internal/advice"
	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
	"recorder/store"
)

// Recorded is what one snapshot did.
type Recorded struct {
	Document
	Cluster string `json:"cluster"`
	History string `json:"history"`
	// Observation is the newest one kept. Appended is false if this one only confirmed it.
	Observation snapshot.Moment `json:"observation"`
	Appended    bool            `json:"appended"`
	Resources   int             `json:"resources"`
	CRDs        int             `json:"crds"`
	// Changes are those since the observation before, without their clients.
	Changes  []diff.Change       `json:"changes"`
	Coverage []snapshot.Coverage `json:"coverage"`

	Surface snapshot.Surface `json:"-"`
}

// Complete reports whether everything that was not skipped could be read.
func (r Recorded) Complete() bool { return snapshot.Sufficient(r.Coverage) }

// Observe looks at a cluster's surface and appends what changed.
func (h History) Observe(ctx context.Context, client *cluster.Client, label string) (Recorded, error) {
	return h.record(ctx, func(previous snapshot.Surface, _ snapshot.Timeline) (snapshot.Observation, error) {
		observation, err := client.Observe(ctx, previous)
		observation.Label = label
		return observation, err
	})
}

// Append records an observation that was read from files, or captured earlier. With no time it is of now.
func (h History) Append(ctx context.Context, observation snapshot.Observation) (Recorded, error) {
	return h.record(ctx, func(previous snapshot.Surface, timeline snapshot.Timeline) (snapshot.Observation, error) {
		observation := observation
		if observation.Time.IsZero() {
			observation.Time = h.Now().UTC()
		} else if observation.Time.Before(timeline.LastSeen) {
			return observation, fmt.Errorf(
				"--at %s precedes the newest observation, of %s; record files oldest first, or into another --db",
				observation.Time.Format(time.RFC3339),
				timeline.LastSeen.Format(time.RFC3339),
			)
		}
		observation.Surface = observation.Surface.Clone()
		observation.Surface.CarryOver(previous)
		return observation, nil
	})
}

// record observes while the file is closed, and starts again if another observation got in first.
func (h History) record(
	ctx context.Context,
	observe func(snapshot.Surface, snapshot.Timeline) (snapshot.Observation, error),
) (Recorded, error) {
	if err := h.Writable(); err != nil {
		return Recorded{}, err
	}
	const attempts = 20
	for attempt := 1; ; attempt++ {
		var timeline snapshot.Timeline
		var previous snapshot.Surface
		err := h.readIfAny(ctx, func(p *past) (err error) {
			timeline = p.timeline
			previous, err = p.newest()
			return err
		})
		if err != nil {
			return Recorded{}, err
		}
		observation, err := observe(previous, timeline)
		if err != nil {
			return Recorded{}, err
		}
		recorded, err := h.append(ctx, observation, previous, timeline.Newest().Number)
		if !errors.Is(err, store.ErrMoved) || attempt == attempts {
			return recorded, err
		}
	}
}

func (h History) append(ctx context.Context, observation snapshot.Observation, previous snapshot.Surface, after int) (Recorded, error) {
	recorded := Recorded{
		Document: NewDocument(), Cluster: h.nameOf(observation.Cluster), History: h.Path, Surface: observation.Surface,
		Resources: len(observation.Surface.Resources), Changes: []diff.Change{},
	}
	for _, resource := range observation.Surface.Resources {
		if resource.CRD != nil {
			recorded.CRDs++
		}
	}
	coverage := snapshot.Coverage{Source: snapshot.SourceDiscovery, State: snapshot.Complete, From: observation.Time, To: observation.Time,
		Detail: fmt.Sprintf("%s, %d of them from CRDs", snapshot.Count(recorded.Resources, "resource"), recorded.CRDs)}
	if len(observation.Unread) > 0 {
		coverage.State, coverage.Unread = snapshot.Partial, observation.Unread
		coverage.Detail += "; what could not be read is kept as unknown"
	}
	recorded.Coverage = []snapshot.Coverage{coverage}
	err := h.Update(ctx, func(writer *store.Writer) (err error) {
		recorded.Observation, recorded.Appended, err = writer.Append(observation, after)
		if err == nil && recorded.Appended && after > 0 {
			recorded.Changes, err = diff.Compare(previous, observation.Surface, writer)
			stamp(recorded.Changes, recorded.Observation)
		}
		return err
	})
	return recorded, err
}

// Scan reads the evidence that a cluster holds, and stores a record for each source that is not skipped.
func (h History) Scan(
	ctx context.Context, client *cluster.Client, surface snapshot.Surface, options usage.Options,
) ([]snapshot.Coverage, error) {
	records, err := usage.Scan(ctx, client, surface, options)
	if err != nil {
		return nil, err
	}
	return advice.Coverage(usage.ScanCoverage(records)), h.Update(ctx, func(writer *store.Writer) error {
		stored, err := writer.Records()
		if err != nil {
			return err
		}
		for _, record := range records {
			previous, _ := snapshot.Records(stored).Of(record.Coverage.Source)
			if err := writer.PutRecord(record.After(previous)); err != nil {
				return err
			}
		}
		for _, round := range snapshot.NewScan(records).Rounds {
			if err := writer.AddRound(round); err != nil {
				return err
			}
		}
		return nil
	})
}
