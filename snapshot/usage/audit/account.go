package audit

import (
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/frame"
)

// account is what some part of a log held. Accounts add up in any order.
type account struct {
	events, future, foreign int
	// period runs from the first event to the last, and life is the part of it with no long silence.
	period snapshot.Period
	life   snapshot.Periods
	shapes shapes
	reads  readsByDay
	// readsWhatCanGo is set if a read was of a version that an upgrade can remove.
	readsWhatCanGo bool
	frame.Damage
}

// note counts a call. Its life is in no order, and is no part of its period, until the account is added to another.
func (a *account) note(c *call, latest time.Time) {
	at := snapshot.Period{From: c.logged, To: c.logged}
	a.events++
	a.shapes |= c.shape
	switch last := len(a.life) - 1; {
	case c.logged.After(latest):
		a.future++
		a.period = a.period.Join(at)
	case last >= 0 && c.logged.Sub(a.life[last].To).Abs() <= snapshot.LongestSilence:
		a.life[last] = a.life[last].Join(at)
	default:
		a.life = append(a.life, at)
	}
}

func (a *account) add(more *account) {
	a.events += more.events
	a.future += more.future
	a.foreign += more.foreign
	a.period, a.life = a.period.Join(more.period), a.life.WithLife(more.life...)
	for _, alive := range more.life {
		a.period = a.period.Join(alive)
	}
	a.shapes |= more.shapes
	a.reads.addAll(more.reads)
	a.readsWhatCanGo = a.readsWhatCanGo || more.readsWhatCanGo
	a.Add(more.Damage)
}

func (a *account) empty() bool { return a.events+a.foreign == 0 }

// isLog is false for a file that is something else altogether.
func (a *account) isLog() bool { return !a.empty() || a.LostEvents }

func (a *account) damaged() bool {
	return a.isLog() && (a.LostMany || a.empty() || moreThanTrace(a.Broken, a.events+a.foreign))
}

// enoughResources is how many resources must be read to show that a policy logs reads.
// Many policies log the reads of Secrets and ConfigMaps alone.
const enoughResources = 3

// readsByDay holds up to enoughResources that were read on each UTC day.
type readsByDay map[int][]snapshot.ResourceID

func (r *readsByDay) add(day int, resource snapshot.ResourceID) {
	if *r == nil {
		*r = readsByDay{}
	}
	if known := (*r)[day]; len(known) < enoughResources && !slices.Contains(known, resource) {
		(*r)[day] = append(known, resource)
	}
}

func (r *readsByDay) addAll(more readsByDay) {
	for day, resources := range more {
		for _, resource := range resources {
			r.add(day, resource)
		}
	}
}

func wholeDay(day int) snapshot.Period {
	return snapshot.Period{From: snapshot.Midnight(day), To: snapshot.Midnight(day + 1)}
}
