package audit

import (
	"slices"

	"recorder/snapshot"
)

// worker decodes and counts the chunks of one goroutine.
type worker struct {
	decoder
	reading *Reading
	backlog backlog
}

// Flush counts the calls of a chunk, whose text is then free to be overwritten.
func (w *worker) Flush() error {
	r, limits := w.reading, w.reading.intake.limits
	var chunk account
	calls, mixed := w.ofWantedCluster()
	chunk.foreign = len(w.calls) - len(calls)

	// An API server's clock may be a little ahead.
	latest := r.intake.options.Now().Add(snapshot.LongestSilence)
	for i := range calls {
		c := &calls[i]
		chunk.note(c, latest)
		if c.api.Resource == "" || mixed { // then the rest is read only to name every cluster
			continue
		}
		row := w.backlog.add(c)
		if c.provesReads {
			chunk.reads.add(snapshot.DayNumber(c.received), snapshot.ResourceID{Group: row.api.Group, Name: row.api.Resource})
			chunk.readsWhatCanGo = chunk.readsWhatCanGo || !row.lasting
		}
	}
	clear(w.calls)
	w.calls, w.record = w.calls[:0], record{}

	r.mutex.Lock()
	r.current.add(&chunk)
	r.mutex.Unlock()

	if max(len(w.backlog.hits), len(w.backlog.touches)) < limits.backlog && w.backlog.indexSize < limits.index {
		return nil
	}
	err := r.batches.take(&w.backlog)
	if w.backlog.indexSize >= limits.index {
		w.backlog = backlog{}
	}
	return err
}

func (w *worker) ofWantedCluster() (calls []call, mixed bool) {
	r := w.reading
	r.mutex.Lock()
	defer r.mutex.Unlock()
	calls = slices.DeleteFunc(w.calls, func(c call) bool { return !r.clusters.admit(c.cluster) })
	return calls, len(r.clusters.chosen) > 1
}
