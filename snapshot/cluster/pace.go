package cluster

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Concurrency bounds the requests that one Client has in flight. Most of a scan's lists are
// empty, so over a real network their number costs more than their size.
const Concurrency = 32

const (
	// slowDownEvery keeps the refusals of one burst from counting as several.
	slowDownEvery = 500 * time.Millisecond
	// recoverAfter is how long the server must not have asked for less.
	recoverAfter = time.Minute
)

// pace bounds the requests in flight, and halves the bound whenever the server asks for less.
type pace struct {
	capacity *semaphore.Weighted

	mutex sync.Mutex
	// cost is the share of the capacity that one request takes.
	cost       int64
	slowedDown time.Time
}

func newPace() *pace { return &pace{capacity: semaphore.NewWeighted(Concurrency), cost: 1} }

// enter waits until a request may be sent. The caller must leave once it has read the answer.
func (p *pace) enter(ctx context.Context) (leave func(), err error) {
	cost := p.currentCost()
	if err := p.capacity.Acquire(ctx, cost); err != nil {
		return nil, err
	}
	if p.currentCost() > cost { // the server asked for less during the wait
		p.capacity.Release(cost)
		return p.enter(ctx)
	}
	return func() { p.capacity.Release(cost) }, nil
}

func (p *pace) currentCost() int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if time.Since(p.slowedDown) > recoverAfter {
		p.cost = 1
	}
	return p.cost
}

func (p *pace) slowDown() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if time.Since(p.slowedDown) > slowDownEvery {
		p.cost, p.slowedDown = min(2*p.cost, Concurrency), time.Now()
	}
}
