package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/store"
)

// History is one cluster's history, and how to read it.
type History struct {
	// Path is a file, or for reading also the URL of a daemon.
	Path string
	// Token is sent to a daemon.
	Token string
	// Name, if set, replaces the cluster's recorded name in documents.
	Name string
	// Settling is how long a return to an earlier release may be a flip of an upgrade.
	Settling time.Duration
	// Window is how long a call counts as evidence.
	Window time.Duration
	// Now is the clock.
	Now func() time.Time
}

// past is an open history.
type past struct {
	*store.Reader
	timeline snapshot.Timeline
	// moments are the timeline's, without the flips of upgrades.
	moments []snapshot.Moment
	now     time.Time
	name    string
	window  time.Duration
}

// read calls fn while the file is open and writers wait, so fn should only copy out.
func (h History) read(ctx context.Context, fn func(*past) error) error {
	return h.WithFile(ctx, func(path string) error {
		return store.View(ctx, path, func(reader *store.Reader) error {
			timeline, err := reader.Timeline()
			if err != nil {
				return err
			}
			now := h.Now().UTC()
			return fn(&past{
				Reader: reader, timeline: timeline, moments: timeline.Settled(h.Settling, now),
				now: now, name: h.nameOf(reader.Cluster()), window: h.Window,
			})
		})
	})
}

// readIfAny is read for work that can do without a history.
func (h History) readIfAny(ctx context.Context, fn func(*past) error) error {
	if err := h.read(ctx, fn); !errors.Is(err, store.ErrNoHistory) {
		return err
	}
	return nil
}

// Update changes the history in one transaction.
func (h History) Update(ctx context.Context, fn func(*store.Writer) error) error {
	if err := h.Writable(); err != nil {
		return err
	}
	return store.Update(ctx, h.Path, fn)
}

// Writable refuses a history that a daemon serves.
func (h History) Writable() error {
	if isURL(h.Path) {
		return errors.New("a daemon's history can only be read through its URL; give --db a file")
	}
	return nil
}

func (h History) nameOf(cluster snapshot.Cluster) string {
	if h.Name == "" && cluster.Files {
		return "files"
	}
	return cmp.Or(h.Name, cluster.Name)
}

func (p *past) newest() (snapshot.Surface, error) { return p.Surface(p.timeline.Newest().Number) }

func (p *past) requireObservation() error {
	if len(p.moments) == 0 {
		return errors.New("the history holds no observation yet; run `recorder snapshot`")
	}
	return nil
}

// depth is how much of the evidence a question needs. Reading less is quicker.
type depth struct {
	calls   func(since time.Time) (*snapshot.Tally, error)
	records func() ([]snapshot.Record, error)
}

// whoOnly tells who uses which version, and not on which objects.
func (p *past) whoOnly() depth {
	return depth{func(since time.Time) (*snapshot.Tally, error) { return p.Totals(since, store.Rows{}) }, p.BriefRecords}
}

// whoCalls is whoOnly for some APIs.
func (p *past) whoCalls(wanted func(snapshot.API) bool) depth {
	return depth{func(since time.Time) (*snapshot.Tally, error) { return p.callersOf(wanted, since) }, p.BriefRecords}
}

// callersOf adds the callers' recent calls on other APIs, which tell whether they follow discovery.
func (p *past) callersOf(wanted func(snapshot.API) bool, since time.Time) (*snapshot.Tally, error) {
	tally, err := p.Totals(since, store.Rows{API: wanted})
	if err != nil {
		return nil, err
	}
	// The coverage of a log rests on the calls that overflowed, and on recorder's own.
	users := map[string]bool{snapshot.OtherClients.User: true}
	for calls := range tally.All() {
		users[calls.Build.User] = true
	}
	year, month, _ := p.now.Add(-p.window).Date()
	others, err := p.Totals(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC), store.Rows{
		API:   func(api snapshot.API) bool { return !wanted(api) },
		Build: func(build snapshot.Build) bool { return users[build.User] || build.Client().Agent == snapshot.OwnAgent },
	})
	if err != nil {
		return nil, err
	}
	tally.Merge(others)
	return tally, nil
}

// forVerdict is all the evidence. Its calls are condensed, unless logs will be merged into them or a page will chart them.
func (p *past) forVerdict(sources Sources, staying map[snapshot.API]bool) depth {
	if len(sources.AuditLogs) > 0 || sources.wholeTimeline {
		return depth{func(since time.Time) (*snapshot.Tally, error) { return p.Calls(since, nil) }, p.Records}
	}
	dailyFrom := p.now.Add(-max(p.window, DefaultWindow))
	stays := func(api snapshot.API) bool { return staying[api] }
	return depth{func(since time.Time) (*snapshot.Tally, error) { return p.CondensedCalls(since, dailyFrom, stays) }, p.Records}
}

// evidence copies out what is known of use since a time.
func (p *past) evidence(since time.Time, read depth) (snapshot.Evidence, error) {
	evidence := snapshot.Evidence{Window: snapshot.Period{From: since, To: p.now}, Timeline: p.timeline}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		evidence.Tally, err = read.calls(since)
		return err
	})
	reads.Go(func() error {
		records, err := read.records()
		evidence.Scan, evidence.Scanned = snapshot.NewScan(records), audit.ScanTimes(records)
		return err
	})
	reads.Go(func() (err error) {
		moments := p.moments[max(p.indexAt(since), 0):]
		for _, moment := range moments {
			evidence.SurfaceTimes = append(evidence.SurfaceTimes, moment.Time)
		}
		evidence.Surfaces, err = p.Surfaces(moments)
		return err
	})
	err := reads.Wait()
	return evidence, err
}

// copySchemas adds the schemas of a resource, which may be nil, to a set.
func (p *past) copySchemas(resource *snapshot.Resource, into snapshot.Schemas) (err error) {
	if resource == nil {
		return nil
	}
	for _, version := range resource.Versions {
		if version.Schema != "" && into[version.Schema] == nil {
			into[version.Schema], err = p.Schema(version.Schema)
			if err != nil {
				return fmt.Errorf("CRD %s: %w", resource, err)
			}
		}
	}
	return nil
}
