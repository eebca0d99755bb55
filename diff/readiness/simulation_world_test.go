package readiness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"recorder/snapshot"
)

// A simulated cluster is about to switch off the old version of widgets. What each caller
// will do then is known, because it was made that way.

type habit int

const (
	pinned habit = iota
	// moving was pinned, and has called the new version since.
	moving
	modern
	// failing is a new build whose calls at the new version never work.
	failing
	// browsing reads widgets with kubectl, at whichever version is offered first.
	browsing
	sweeping
	sweepingEveryVersion
)

const simulatedWindow = 30 * day

type caller struct {
	habit habit
	build snapshot.Build
	// object is the widget that it patches to no effect. Without one, it lists.
	object string
	pace   time.Duration
	// turns are the ages at which it calls, oldest first, and movedAt that at which a moving one changed over.
	turns   []time.Duration
	movedAt time.Duration
	// nextAgent is what a moving one sends afterwards.
	nextAgent string
}

type simulation struct {
	// grownAt is the age at which the new version was first served, and observed.
	grownAt time.Duration
	logged  snapshot.Periods
	callers []caller
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}

func newSimulation(random *rand.Rand) simulation {
	s := simulation{grownAt: pick(random, 2*simulatedWindow, day+upTo(random, simulatedWindow))}
	s.logged = snapshot.Periods{{From: ago(pick(random, 3*day, 10*day, simulatedWindow, simulatedWindow)), To: ago(0)}}
	for range pick(random, 0, 0, 1, 2, 5) {
		s.logged = withHole(random, s.logged)
	}
	for range 1 + random.IntN(4) {
		s.callers = append(s.callers, s.newCaller(random, pick(random, "ann", "ci", "shop"), len(s.callers)))
	}
	return s
}

func withHole(random *rand.Rand, logged snapshot.Periods) snapshot.Periods {
	from := ago(upTo(random, simulatedWindow))
	to := from.Add(time.Hour + upTo(random, pick(random, time.Hour, 8*time.Hour, 3*day)))
	before, after := snapshot.Period{From: ago(simulatedWindow), To: from}, snapshot.Period{From: to, To: to.Add(simulatedWindow)}
	return slices.Concat(logged.Within(before), logged.Within(after))
}

func (s simulation) newCaller(random *rand.Rand, user string, number int) caller {
	var c caller
	c.habit = pick(random, pinned, pinned, moving, moving, moving, modern, modern, failing, browsing, sweeping, sweepingEveryVersion)
	c.pace = pick(random, 3*time.Hour, 8*time.Hour, day, day, 7*day)
	if random.IntN(25) == 0 { // busy callers are rare, for the sake of speed
		c.pace = pick(random, 10*time.Minute, time.Hour, time.Hour)
	}
	ownBuild := fmt.Sprint("app/", number)
	c.build = snapshot.Build{User: user, UserAgent: pick(random, ownBuild, ownBuild, "manager/v0.0.0", "kubectl/v1.30")}
	c.build.Workload = pick(random, "", fmt.Sprint("CronJob job-", number))
	c.nextAgent = c.build.UserAgent
	if c.build.UserAgent == ownBuild {
		c.nextAgent = pick(random, ownBuild, ownBuild+".1")
	}
	start := pick(random, simulatedWindow, upTo(random, simulatedWindow))
	switch c.habit {
	case moving:
		start, c.movedAt = simulatedWindow, upTo(random, min(s.grownAt, pick(random, day, 20*day)))
	case modern, failing:
		start = min(start, s.grownAt)
	case browsing:
		c.build.UserAgent = "kubectl/v1.30"
	case sweeping, sweepingEveryVersion:
		c.pace, c.build.UserAgent = pick(random, day, 7*day), pick(random, "backup/1", ownBuild, "manager/v0.0.0")
	}
	if c.habit <= failing && random.IntN(3) == 0 {
		c.object = fmt.Sprint("widget-", number)
	}
	// Each turn is up to a tenth of the pace late.
	for due := start - upTo(random, c.pace); due > c.pace/10; due -= c.pace {
		c.turns = append(c.turns, due-upTo(random, c.pace/10))
	}
	return c
}

var (
	oldWidgetsAPI, newWidgetsAPI = api(oldWidgets), api(newWidgets)
	// The surfaces have enough other resources for a sweep to show, two of them with several versions.
	surfaceBefore, surfaceAfter = simulatedSurface(widgets("v1beta1*")), simulatedSurface(widgets("v1*", "v1beta1"))
)

func simulatedSurface(crd *snapshot.Resource) snapshot.Surface {
	surface := snapshot.NewSurface()
	surface.Install(crd)
	for i := range 10 {
		other := widgets("v1*")
		if i < 2 {
			other = widgets("v1*", "v1alpha1")
		}
		other.Group = fmt.Sprintf("g%d.test", i)
		surface.Install(other)
	}
	for _, resource := range surface.Resources {
		resource.Verbs = []string{"list"}
	}
	return surface
}

// apisAt lists what a caller calls on its turn at an age.
func (s simulation) apisAt(c caller, age time.Duration) []snapshot.API {
	surface := surfaceAfter
	if age > s.grownAt {
		surface = surfaceBefore
	}
	switch {
	case c.habit == pinned || c.habit == moving && age > c.movedAt || c.habit == browsing && age > s.grownAt:
		return []snapshot.API{oldWidgetsAPI}
	case c.habit < sweeping:
		return []snapshot.API{newWidgetsAPI}
	}
	var apis []snapshot.API
	for id, resource := range surface.Resources {
		for i, version := range resource.Versions {
			if i == 0 || c.habit == sweepingEveryVersion {
				apis = append(apis, id.At(version.Name))
			}
		}
	}
	return apis
}

// seen lists the ages of the caller's turns that the log holds.
func (s simulation) seen(c caller) []time.Duration {
	return slices.DeleteFunc(slices.Clone(c.turns), func(age time.Duration) bool { return !s.logged.Has(ago(age)) })
}

// record adds a caller's logged calls to a tally.
func (s simulation) record(c caller, tally *snapshot.Tally) {
	verb, outcome := snapshot.List, snapshot.Answered
	if c.object != "" {
		verb = snapshot.Patch
	}
	if c.habit == failing {
		outcome = snapshot.Failed
	}
	for _, age := range s.seen(c) {
		build := c.build
		if c.habit == moving && age <= c.movedAt {
			build.UserAgent = c.nextAgent
		}
		for _, api := range s.apisAt(c, age) {
			calls := tally.Of(build, api)
			calls.Add(1, ago(age), verb, outcome)
			if c.object != "" {
				calls.Touch(snapshot.Touch{ObjectName: inShop(c.object), Verbs: verb, Last: ago(age)})
			}
		}
	}
}

func (s simulation) world() *world {
	w := &world{Input{Now: surfaceAfter, Schemas: snapshot.Schemas{}}}
	w.installs("v1*", "v1beta1-")
	w.Evidence.Window = snapshot.Period{From: ago(simulatedWindow), To: ago(0)}
	w.Evidence.Surfaces = []snapshot.Surface{surfaceBefore, surfaceAfter}
	w.Evidence.SurfaceTimes = []time.Time{ago(3 * simulatedWindow), ago(s.grownAt)}
	w.Evidence.Tally = &snapshot.Tally{}
	for _, c := range s.callers {
		s.record(c, w.Evidence.Tally)
		if c.object != "" {
			w.object(newWidgets, c.object, wrote(c.build.Client().Agent, "example.com/v1", time.Hour))
		}
	}
	w.watched(s.logged)
	return w
}

// watched sets the time that the log covers, and judges it by the real rule.
func (w *world) watched(logged snapshot.Periods) {
	w.Evidence.Tally.Coverage.Logged, w.Evidence.Tally.Coverage.Reads = logged, logged
	w.Coverage = []snapshot.Coverage{{Source: snapshot.SourceAudit, State: snapshot.Partial}}
	if snapshot.ContinuityOf(logged, w.Evidence.Window).Complete() {
		w.Coverage[0].State = snapshot.Complete
	}
}
