package readiness

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
)

// outcomes counts the simulated worlds of each kind.
type outcomes struct {
	// pinned have a pinned caller in the log. In masked ones, each of those hides behind another with its identity.
	pinned, masked, maskedAndReady int
	// likeBrowsing have one only in kubectl, whose logged reads were all at the version then offered first.
	likeBrowsing, likeBrowsingAndReady int
	clean, cleanOnTheDay               int
}

func TestSimulatedWorlds(t *testing.T) {
	const worlds = 10_000
	var counts outcomes
	judge := judgeOfOneUpgrade(t, simulation{}.world())
	for seed := range uint64(worlds) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSimulation(random)
		w := s.world()
		report := judge(w)
		fail := func(problem string) {
			t.Fatalf("world %d is %s, %s:\n%+v", seed, report.Verdict, problem, report.Findings)
		}
		if seed%50 == 0 && !reflect.DeepEqual(report, w.assess(t)) {
			fail("and otherwise by Assess")
		}
		if problem := s.check(report, &counts); problem != "" {
			fail(problem)
		}

		w.watched(withHole(random, s.logged))
		if isBetter(judge(w), report) {
			fail("and better with less coverage")
		}
		w.watched(s.logged)
		stranger := s.newCaller(random, "stranger", random.IntN(len(s.callers)))
		stranger.build.UserAgent = pick(random, stranger.build.UserAgent, pick(random, s.callers...).build.UserAgent)
		s.record(stranger, w.Evidence.Tally)
		if isBetter(judge(w), report) {
			fail("and better with another user's calls")
		}
	}
	t.Logf("%+v", counts)
	if counts.maskedAndReady > 1 || counts.likeBrowsingAndReady > 1 {
		t.Errorf("more worlds with a hidden caller are ready than docs/rules.md says: %+v", counts)
	}
	if counts.pinned < worlds/5 || counts.clean < worlds/5 || counts.cleanOnTheDay < worlds/500 || counts.masked > counts.pinned/10 {
		t.Errorf("the worlds are too one-sided to show much: %+v", counts)
	}
}

// judgeOfOneUpgrade is Assess for worlds that share an upgrade, which takes far longer to index than their calls do.
func judgeOfOneUpgrade(t *testing.T, first *world) func(*world) Report {
	shared, err := newIndex(first.Input)
	if err != nil {
		t.Fatal(err)
	}
	return func(w *world) Report {
		x := *shared
		x.Input = w.Input
		x.indexUse()
		var all result
		for _, rule := range rules {
			found := rule.find(&x)
			all = result{append(all.findings, found.findings...), append(all.gaps, found.gaps...)}
		}
		return newReport(&x, all)
	}
}

// isBetter reports whether a report has a better verdict than another, or lacks one of its blockers.
func isBetter(a, b Report) bool {
	worstFirst := []Verdict{Blocked, Incomplete, Ready}
	cleared := func(f Finding) bool {
		same := func(other Finding) bool { return other.ID == f.ID && other.Severity == Blocker }
		return f.Severity == Blocker && !slices.ContainsFunc(a.Findings, same)
	}
	return slices.Index(worstFirst, a.Verdict) > slices.Index(worstFirst, b.Verdict) || slices.ContainsFunc(b.Findings, cleared)
}

// check holds a report against the truth, and says what is wrong with it.
func (s simulation) check(report Report, counts *outcomes) string {
	var alive, plain, browses bool
	for i, c := range s.callers {
		if c.habit != pinned || len(s.seen(c)) == 0 {
			continue
		}
		named := func(f Finding) bool { return strings.HasPrefix(f.Subject, c.build.User+" ("+c.build.Client().Agent) }
		at := slices.IndexFunc(report.Findings, named)
		switch {
		case at >= 0 && s.looksLikeBrowsing(c):
			browses = true
		case at >= 0 && s.isMasked(i):
			alive = true
		case at >= 0 && report.Findings[at].Severity == Blocker:
			plain = true
		default:
			return "and misses the pinned " + c.build.User + " " + c.build.UserAgent
		}
	}
	switch {
	case plain:
		counts.pinned++
	case alive:
		counts.pinned++
		counts.masked++
		if report.Verdict == Ready {
			counts.maskedAndReady++
		}
	case browses:
		counts.likeBrowsing++
		if report.Verdict == Ready {
			counts.likeBrowsingAndReady++
		}
	case !report.Covered() && report.Verdict == Ready:
		return "without coverage"
	case report.Covered() && s.isClean():
		counts.clean++
		if slices.ContainsFunc(s.callers, func(c caller) bool { return c.habit == moving && c.movedAt < day }) {
			counts.cleanOnTheDay++
		}
		if report.Verdict != Ready {
			return "though it is clean and well logged"
		}
	}
	return ""
}

// namesakes lists the other callers with the same user and program.
func (s simulation) namesakes(i int) []caller {
	return slices.DeleteFunc(slices.Delete(slices.Clone(s.callers), i, i+1), func(other caller) bool {
		return other.build.Client() != s.callers[i].build.Client()
	})
}

// looksLikeBrowsing reports whether a plain `kubectl get` would have sent the very same requests.
func (s simulation) looksLikeBrowsing(c caller) bool {
	return c.build.Client().Agent == "kubectl" && c.object == "" && slices.Min(s.seen(c)) >= s.grownAt
}

// isMasked reports whether a pinned caller has left the same log as one that will not break could have: it has
// not called twice since another with its user, workload and very agent stopped calling the old version.
func (s simulation) isMasked(i int) bool {
	c, namesakes := s.callers[i], s.namesakes(i)
	until := simulatedWindow
	if c.build.Client().Agent == "kubectl" && c.object == "" {
		until = min(until, s.grownAt)
	}
	for _, other := range namesakes {
		switch {
		case other.build != c.build:
		case other.habit == sweepingEveryVersion && c.object == "":
			until = 0
		case other.habit >= browsing:
			until = min(until, s.grownAt)
		case other.habit == moving:
			until = min(until, other.movedAt)
		}
	}
	since := slices.DeleteFunc(s.seen(c), func(age time.Duration) bool { return age >= until })
	return len(since) == 0 || len(since) == 1 && len(namesakes) > 0
}

// isClean reports whether nothing will break, and each caller that moved did so long enough ago for the log to show it.
func (s simulation) isClean() bool {
	holes := s.logged.Gaps().Duration() + ago(0).Sub(s.logged.Span().To)
	for i, c := range s.callers {
		if c.habit != moving {
			continue
		}
		pace := c.pace
		for _, other := range s.namesakes(i) {
			if other.habit >= browsing {
				return false
			}
			pace = max(pace, other.pace)
		}
		gap := pace + holes + snapshot.SlotLength
		before := s.logged.Within(snapshot.Period{From: ago(simulatedWindow), To: ago(c.movedAt)})
		if c.movedAt < 5*gap || before.Span().Duration() < day+5*gap {
			return false
		}
	}
	return true
}
