package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"recorder/snapshot"
)

// ErrNoEvents is the cause of an error about input that holds no audit event.
var ErrNoEvents = errors.New("no audit event found")

// Options says how to read logs and where the result goes.
type Options struct {
	// Covers is the period that a filtered export accounts for. Without it, each
	// input covers the time from its first event to its last.
	Covers snapshot.Period
	// Cluster chooses one cluster from an export of several.
	Cluster string
	// Progress is told of each further stretch of input read, by one goroutine at a time.
	Progress func(bytes int64)
	// Commit receives the tally in batches of bounded size, and may keep them. It is not
	// called until every input has been read without error. The last batch carries the
	// coverage, so a history never claims a period whose calls it lacks.
	Commit func(*snapshot.Tally) error
}

// ReadAll tallies the inputs.
func ReadAll(ctx context.Context, inputs []Input, options Options) (Summary, error) {
	return newReader(options, defaultLimits()).readAll(ctx, inputs)
}

// Read tallies one log. The name is for messages.
func Read(ctx context.Context, name string, r io.Reader, options Options) (Summary, error) {
	return ReadAll(ctx, []Input{{Name: name, stream: r}}, options)
}

// parsers saves Parse from growing its buffers anew at each call.
var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse adds the calls and the coverage of some text to a tally: a webhook's EventList,
// or whole lines of a log. Text without events is no error, since a part of a log may
// have none; the summary tells. After an error the tally is unchanged.
func Parse(data []byte, into *snapshot.Tally) (Summary, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.parse(data, position{}, true)
	p.expect(position{})

	var (
		held   account
		from   clusters
		ledger ledger
	)
	held.count(p.calls, &from)
	if err := from.check(); err != nil {
		return Summary{}, err
	}
	held.countDamage(p, 1)
	calls := backlog{hits: make([]hit, 0, len(p.calls))}
	calls.add(p.calls)
	calls.flush(into)
	ledger.add(&held)
	summary, coverage := ledger.close()
	into.Coverage.Merge(coverage)
	return summary, nil
}

func noEvents(where string, broken []Broken) error {
	if len(broken) > 0 {
		where += fmt.Sprintf(" (line %d: %s)", broken[0].Line, broken[0].Reason)
	}
	return fmt.Errorf("%w in %s; give the JSON that kube-apiserver writes, or that EKS, GKE, AKS or OpenShift export", ErrNoEvents, where)
}
