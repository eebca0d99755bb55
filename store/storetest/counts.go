package storetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"recorder/snapshot"
)

// Servers makes up the request counters of a cluster's API servers, as they grow.
type Servers struct {
	random  *rand.Rand
	samples []snapshot.Sample
}

// NewServers starts three. Each resource has a watch that is always open, and every other one is also read and written.
func NewServers(seed uint64, resources int, started time.Time) *Servers {
	var counters []snapshot.Counter
	for i := range resources {
		api := snapshot.API{Group: fmt.Sprintf("operator%d.example.com", i/10), Version: "v1", Resource: fmt.Sprintf("kind%ds", i)}
		counters = append(counters, snapshot.Counter{CounterKey: snapshot.WatchesOf(api), Requests: 1, Open: 1})
		for _, verb := range []snapshot.Verbs{snapshot.Get, snapshot.List, snapshot.Update} {
			if i%2 == 0 {
				key := snapshot.CounterKey{API: api, Verb: verb, Outcome: snapshot.Answered}
				counters = append(counters, snapshot.Counter{CounterKey: key, Requests: 1})
			}
		}
	}
	s := &Servers{random: rand.New(rand.NewPCG(seed, 0))}
	for i := range 3 {
		start := started.Add(-time.Duration(i) * time.Minute)
		s.samples = append(s.samples, snapshot.Sample{Started: start, Counters: snapshot.SumCounters(counters)})
	}
	return s
}

// Restart starts one of them anew.
func (s *Servers) Restart(at time.Time) {
	sample := &s.samples[s.random.IntN(len(s.samples))]
	sample.Started, sample.Counters = at, slices.Clone(sample.Counters)
	for i := range sample.Counters {
		sample.Counters[i].Requests = 1
	}
}

// Round samples them all. A counter rises in about half of the rounds, at random, which is the hardest to compress.
func (s *Servers) Round(at time.Time) snapshot.Round {
	for i := range s.samples {
		sample := &s.samples[i]
		sample.Time, sample.Counters = at, slices.Clone(sample.Counters)
		for j := range sample.Counters {
			if s.random.IntN(5) == 0 {
				sample.Counters[j].Requests += 1 + s.random.Uint64N(20)
			}
		}
	}
	return snapshot.Round{Time: at, Servers: len(s.samples), Samples: slices.Clone(s.samples)}
}
