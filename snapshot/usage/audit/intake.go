package audit

import (
	"context"
	"sync"
	"time"

	"recorder/snapshot"
)

// Options says how to read logs.
type Options struct {
	// Covers is the period that a filtered export accounts for. Without it, a log covers the time in which it shows life.
	Covers snapshot.Period
	// Cluster chooses one cluster from an export of several.
	Cluster string
	// Known is the cluster whose logs were read before, if they named it.
	Known string
	// Now is time.Now unless it is set.
	Now func() time.Time
	// Progress is told of each further stretch of input read, by one goroutine of a Reading at a time.
	Progress func(bytes int64)
}

// Intake is the one way in for the audit logs of one cluster. Several Readings may use it at once.
type Intake struct {
	options Options
	limits  limits

	// mutex also guards every Log.
	mutex sync.Mutex
	// known holds no more than the name of the cluster.
	known  snapshot.AuditCoverage
	ledger ledger
}

// NewIntake returns an intake that has read nothing.
func NewIntake(options Options) *Intake {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Intake{
		options: options, limits: defaultLimits(),
		known: snapshot.AuditCoverage{Cluster: options.Known}, ledger: ledger{covers: options.Covers},
	}
}

// Log is one file or stream, which may be read in many pieces. The zero Log has held nothing.
type Log struct {
	account account
}

// Damaged reports whether more than a trace of the committed pieces was broken.
func (in *Intake) Damaged(log *Log) bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return log.account.damaged()
}

// piece is a part of a log that was read, and is not committed yet.
type piece struct {
	log     *Log
	account *account
}

// claim returns the coverage that the logs have with their new pieces, unless those are another cluster's.
func (in *Intake) claim(cluster string, logs []*Log, pieces []piece) (snapshot.AuditCoverage, error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if err := in.known.Admit(cluster); err != nil {
		return snapshot.AuditCoverage{}, err
	}
	in.known.Merge(snapshot.AuditCoverage{Cluster: cluster})

	accounts, byLog := make([]*account, len(logs)), map[*Log]*account{}
	for i, log := range logs {
		accounts[i] = &account{}
		accounts[i].add(&log.account)
		byLog[log] = accounts[i]
	}
	for _, p := range pieces {
		if sum := byLog[p.log]; sum != nil {
			sum.add(p.account)
		}
	}
	coverage := in.ledger.coverage(accounts)
	coverage.Cluster = cluster
	return coverage, nil
}

// settle enters the pieces in their logs, once their calls are safe.
func (in *Intake) settle(claimed []*Log, pieces []piece) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for _, p := range pieces {
		p.log.account.add(p.account)
	}
	for _, log := range claimed {
		log.account.forgetBeforeLastDay()
	}
}

// ReadAll tallies whole logs in memory, and passes the one tally to keep. It has the
// bound on APIs that a history has for each day.
func ReadAll(ctx context.Context, inputs []Input, options Options, keep func(*snapshot.Tally) error) (Summary, error) {
	all := &snapshot.Tally{}
	summary, err := NewIntake(options).readAll(ctx, inputs, func(batch *snapshot.Tally) error {
		all.Merge(batch)
		if rows := all.Rows(); snapshot.TooManyAPIs(rows) {
			coverage := all.Coverage
			all = snapshot.CapAPIs(rows)
			all.Coverage = coverage
		}
		return nil
	})
	if err != nil {
		return Summary{}, err
	}
	return summary, keep(all)
}

func (in *Intake) readAll(ctx context.Context, inputs []Input, keep func(*snapshot.Tally) error) (Summary, error) {
	reading := in.Begin()
	defer reading.Close()
	if err := reading.ReadWhole(ctx, inputs); err != nil {
		return Summary{}, err
	}
	return reading.Commit(ctx, reading.Logs(), keep)
}
