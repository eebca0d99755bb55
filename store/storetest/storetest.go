// Package storetest simulates the history of a busy cluster, for tests and benchmarks.
package storetest

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

const day = 24 * time.Hour

// FirstRelease is where the cluster starts. It is upgraded three times, and the
// release after that removes an API that some of its clients still call.
const FirstRelease snapshot.Minor = 28

// Options sizes a simulation. Its zero values give the busy year.
type Options struct {
	Seed uint64
	// Now is the time of the last observation, scan and call. The default is the present.
	Now time.Time
	// Days defaults to 365.
	Days int
	// CRDs defaults to 300. They belong to operators, a tenth of which are upgraded each week.
	CRDs int
	// Clients defaults to 2,000. Each calls about three APIs every day.
	Clients int
	// Objects defaults to 20,000, a quarter of which are named in each daily scan.
	Objects int
	// ShortLived identities are spread over the days. Each calls ShortLivedAPI on one day only.
	ShortLived int
	// SchemaFields is the typical number of fields in a schema. The default of 200 makes about 40 kB.
	SchemaFields int
}

// ShortLivedAPI is what the short-lived identities call.
func ShortLivedAPI() snapshot.API {
	return snapshot.API{Group: "flowcontrol.apiserver.k8s.io", Version: "v1beta3", Resource: "flowschemas"}
}

// Simulate writes a new history through the store's own API, one transaction a day.
// The same options give the same contents.
func Simulate(path string, options Options) error {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	options.Now = options.Now.UTC().Truncate(time.Second)
	options.Days = cmp.Or(options.Days, 365)
	options.CRDs = cmp.Or(options.CRDs, 300)
	options.Clients = cmp.Or(options.Clients, 2000)
	options.Objects = cmp.Or(options.Objects, 20000)
	options.SchemaFields = cmp.Or(options.SchemaFields, 200)

	c := &cluster{Options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), timing: rand.New(rand.NewPCG(options.Seed, 1<<32))}
	c.install()
	c.addClients()
	newest := 0
	for number := range options.Days {
		now := options.Now.Add(time.Duration(number+1-options.Days) * day)
		observation, err := c.observe(number, now)
		if err != nil {
			return err
		}
		err = store.Update(context.Background(), path, func(w *store.Writer) error {
			moment, _, err := w.Append(observation, newest)
			if err != nil {
				return err
			}
			newest = moment.Number
			if err := w.AddTally(c.calls(number, now), now); err != nil {
				return err
			}
			for _, record := range c.records(now) {
				if err := w.PutRecord(record); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("day %d: %w", number+1, err)
		}
	}
	return nil
}

// cluster is the state of a simulation.
type cluster struct {
	Options
	random, timing *rand.Rand
	surface        snapshot.Surface
	crds           []*crd
	sentences      []string
	clients        []*client
}
