package app

import (
	"context"
	"slices"
	"strconv"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/store"
)

// Progress is how far a history has come, which is where a daemon goes on from.
type Progress struct {
	snapshot.Timeline
	// Confirmed is the newest moment that cannot turn out to be a flip of an upgrade.
	Confirmed snapshot.Moment
	Notified  store.Notified
	Audit     snapshot.AuditCoverage
}

// Progress is zero if there is no history yet.
func (h History) Progress(ctx context.Context) (progress Progress, err error) {
	err = h.readIfAny(ctx, func(p *past) error {
		progress.Timeline = p.timeline
		for _, moment := range p.moments {
			if !moment.Unconfirmed {
				progress.Confirmed = moment
			}
		}
		tally, err := p.Calls(p.now, func(snapshot.API) bool { return false })
		if err != nil {
			return err
		}
		progress.Audit = tally.Coverage
		progress.Notified, err = p.Notified()
		return err
	})
	return progress, err
}

// ConfirmedAfter lists the changes from a moment up to the confirmed one. A moment
// that is zero, or has been pruned, stands for the first.
func (h History) ConfirmedAfter(ctx context.Context, number int, progress Progress) ([]diff.Change, error) {
	if number >= progress.Confirmed.Number {
		return nil, nil
	}
	since := ""
	if slices.ContainsFunc(progress.Moments, func(m snapshot.Moment) bool { return m.Number == number }) {
		since = "@" + strconv.Itoa(number)
	}
	log, err := h.Log(ctx, LogQuery{Since: since, Until: "@" + strconv.Itoa(progress.Confirmed.Number)})
	return log.Changes, err
}
