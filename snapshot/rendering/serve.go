package rendering

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Any program that renders is its own worker, a test included. Were that left
// to each main, one that forgot would start copies of itself without end.
func init() { //nolint:gochecknoinits // for the reason above
	if os.Getenv(workerVariable) != "" {
		// Goroutines that init starts run beside it, and it never returns to main.
		serve()
		os.Exit(0)
	}
}

// serve answers jobs until its input ends, or a job passes a limit. Standard error goes nowhere.
func serve() {
	jobs, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr
	http.DefaultTransport = noNetwork{}
	builder := newBuilder()
	for {
		var j job
		if jobs.Decode(&j) != nil {
			return
		}
		var current progress
		done := make(chan answer, 1)
		go func() {
			if j.Chart != nil {
				done <- j.Chart.render(j.Repository, &current)
			} else {
				done <- builder.build(j.Build, j.Repository)
			}
		}()
		reply := watch(j, done, &current)
		if answers.Encode(reply) != nil || reply.Fault != nil && reply.Fault.PastLimit {
			return
		}
	}
}

// progress holds the template that is being rendered, as the fault that it would be.
type progress struct{ atomic.Pointer[fault] }

func (p *progress) fault(reason string) *fault {
	f := fault{}
	if current := p.Load(); current != nil {
		f = *current
	}
	f.Reason = reason
	return &f
}

// watch waits for a job's answer for as long as it stays within its limits.
func watch(j job, done <-chan answer, current *progress) answer {
	// Garbage must not count against the limit.
	debug.SetMemoryLimit(int64(j.Memory / 4 * 3))
	timeUp, tick := time.After(j.Time), time.NewTicker(10*time.Millisecond)
	defer tick.Stop()
	pastLimit := func(limit string) answer {
		f := current.fault("takes more than the limit of " + limit + " to render; look for a loop, or render it first")
		f.PastLimit = true
		return answer{Fault: f}
	}
	for {
		select {
		case reply := <-done:
			return reply
		case <-timeUp:
			return pastLimit(j.Time.String())
		case <-tick.C:
			if memoryInUse() > j.Memory {
				return pastLimit(fmt.Sprintf("%d MiB", j.Memory>>20))
			}
		}
	}
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// noNetwork stands behind the checks that leave remote files out: a transformer's own settings can name one too.
type noNetwork struct{}

var errRemote = errors.New("remote files are not fetched")

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) { return nil, errRemote }

// maxOutput is the most text that one chart or build may give.
const maxOutput = 80 << 20

var tooMuchOutput = fmt.Sprintf("renders to more than the limit of %d MiB; split it", maxOutput>>20)
