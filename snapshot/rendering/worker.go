package rendering

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// job is what a worker is asked. It has a chart or a build.
type job struct {
	Chart      *chartJob
	Build      *buildJob
	Repository repository
	Time       time.Duration
	Memory     uint64
}

// answer is what a worker gives. With a Fault it has nothing else.
type answer struct {
	Chart *renderedChart
	Build *built
	Fault *fault
}

// fault is why a job failed. Its reason holds no value from the input.
type fault struct {
	// File is resolved, and empty if the fault is with the chart or kustomization as a whole.
	File   string
	Line   int
	Reason string
	// Template is the one that was being rendered, by Helm's name for it. The others may do without it.
	Template string
	// PastLimit is set if the worker ran out of time or memory, and has ended.
	PastLimit bool
}

// worker is the near end of a process that renders. It starts one when it has none.
type worker struct {
	process *exec.Cmd
	jobs    *gob.Encoder
	answers *gob.Decoder
}

// workerVariable is all of a worker's environment. With no PATH, kustomize cannot find git.
const workerVariable = "RECORDER_RENDERING_WORKER"

// grace is how long a worker may take to start, and to notice by itself that its time is up.
const grace = 30 * time.Second

var errCrashed = errors.New("rendering it crashed or ran out of memory; look for a recursion or a huge value")

func (w *worker) do(ctx context.Context, j job) (answer, error) {
	if ctx.Err() != nil {
		return answer{}, context.Cause(ctx)
	}
	if err := w.start(); err != nil {
		return answer{}, fmt.Errorf("cannot start a process to render it (%w); render it first", err)
	}
	bounded, cancel := context.WithTimeout(ctx, j.Time+grace)
	defer cancel()
	process := w.process.Process
	spare := context.AfterFunc(bounded, func() { _ = process.Kill() })

	var reply answer
	err := w.jobs.Encode(j)
	if err == nil {
		err = w.answers.Decode(&reply)
	}
	if !spare() || err != nil || reply.Fault != nil && reply.Fault.PastLimit {
		w.stop()
	}
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return answer{}, context.Cause(ctx)
	}
	return answer{}, errCrashed
}

func (w *worker) start() error {
	if w.process != nil {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.Command(self)
	process.Env = []string{workerVariable + "=1"}
	in, err := process.StdinPipe()
	if err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	*w = worker{process, gob.NewEncoder(in), gob.NewDecoder(out)}
	return nil
}

func (w *worker) stop() {
	if w.process != nil {
		// A worker keeps nothing, so how it ends does not matter.
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
	}
	*w = worker{}
}
