package controlplane

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const (
	loopback = "127.0.0.1"
	// startLimit allows for a machine that is starting several clusters at once.
	startLimit = 3 * time.Minute
)

// process is a child with its output in a file. A nil process was never started.
type process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

func start(log, program string, args ...string) (*process, error) {
	output, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	p := &process{command: exec.Command(program, args...), log: log, exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = output, output
	p.command.SysProcAttr = dieWithParent()
	started := make(chan error)
	go func() {
		// The parent whose death kills the child is this thread, so it must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		started <- p.command.Start()
		_ = p.command.Wait() // await reads the outcome from ProcessState
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// await polls until ready succeeds. Failing that, it stops the process and quotes its log.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended with %s\n%s", p.command.Path, p.command.ProcessState, p.tail())
		case <-ctx.Done():
			p.stop()
			return fmt.Errorf("%s is not ready (%w): %w\n%s", p.command.Path, ctx.Err(), err, p.tail())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *process) stop() {
	if p != nil {
		_ = p.command.Process.Kill() // fails only if it has ended already
		<-p.exited
	}
}

// tail returns the end of the log, under its path.
func (p *process) tail() string {
	const keep = 15
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return p.log + ":\n" + strings.Join(lines[max(0, len(lines)-keep):], "\n")
}

// freePort picks below the range that the kernel hands out, so that no
// outgoing connection takes a server's port while it restarts.
func freePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(12000 + rand.IntN(20000))
		var listener net.Listener
		listener, err = net.Listen("tcp", loopback+":"+port)
		if err == nil {
			return port, listener.Close()
		}
	}
	return "", fmt.Errorf("finding a free port: %w", err)
}
