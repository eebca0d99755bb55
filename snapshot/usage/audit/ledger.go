package audit

import (
	"maps"

	"recorder/snapshot"
)

// ledger works out what time the accounts of some logs cover together.
type ledger struct {
	// covers is the period that the user vouches for, if any.
	covers snapshot.Period
	// reads are those of all the logs, since one of many small files may hold too few.
	reads readsByDay
}

func (l *ledger) coverage(accounts []*account) snapshot.AuditCoverage {
	var (
		sum                            account
		logged, reads, damaged, flawed []snapshot.Period
		anyDamaged                     bool
	)
	for _, a := range accounts {
		l.reads.addAll(a.reads)
	}
	for _, a := range accounts {
		if !a.isLog() {
			continue
		}
		sum.events += a.events
		sum.Broken += a.Broken
		life := l.lifeOf(a)
		logged, reads = append(logged, life...), append(reads, l.readsOf(a)...)
		switch {
		case a.damaged():
			damaged, anyDamaged = append(damaged, life...), true
		case a.Broken > 0:
			flawed = append(flawed, life...)
		}
	}
	// Traces may add up to more.
	if moreThanTrace(sum.Broken, sum.events) {
		damaged = append(damaged, flawed...)
	}
	if anyDamaged && len(damaged) == 0 { // what was lost had no time that could be read
		damaged = logged
	}
	found := snapshot.AuditCoverage{Logged: logged, Reads: reads, Damaged: damaged}
	if len(logged) > 0 {
		found.Vouched = snapshot.Periods{l.covers}
	}
	var coverage snapshot.AuditCoverage
	coverage.Merge(found) // which puts the periods in order
	return coverage
}

func (l *ledger) lifeOf(a *account) snapshot.Periods {
	if !l.covers.IsZero() && a.events > 0 {
		return snapshot.Periods{l.covers}
	}
	return a.life
}

// readsOf returns the life of a log on the days on which it shows that reads were logged.
func (l *ledger) readsOf(a *account) (reads []snapshot.Period) {
	for day := range a.reads {
		broad := len(l.reads[day]) == enoughResources
		// A filtered export may rightly hold the reads of one old version alone.
		if !l.covers.IsZero() && (broad || a.readsWhatCanGo) {
			return l.lifeOf(a)
		}
		if broad {
			reads = append(reads, a.life.Within(wholeDay(day))...)
		}
	}
	return reads
}

// forgetBeforeLastDay keeps a log that goes on for months from claiming its past again, which may have been pruned.
func (a *account) forgetBeforeLastDay() {
	last := snapshot.DayNumber(a.life.Span().To)
	a.life = a.life.Since(wholeDay(last).From)
	maps.DeleteFunc(a.reads, func(day int, _ []snapshot.ResourceID) bool { return day < last })
}
