package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// admitted counts the requests that may be in flight at once.
func admitted(t *testing.T, p *pace) int {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for count := 0; ; count++ {
		leave, err := p.enter(ctx)
		if err != nil {
			return count
		}
		defer leave()
	}
}

func TestThePaceHalvesWhenTheServerAsksAndRecoversLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPace()
		for _, want := range []int{32, 16, 8, 4, 2, 1, 1} {
			if got := admitted(t, p); got != want {
				t.Fatalf("%d requests at once, want %d", got, want)
			}
			p.slowDown()
			p.slowDown() // of the same burst
			time.Sleep(time.Second)
		}
		time.Sleep(recoverAfter)
		if got := admitted(t, p); got != Concurrency {
			t.Errorf("%d requests at once after a quiet minute", got)
		}
	})
}
