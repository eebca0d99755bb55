//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// job is a command to time.
type job struct {
	name string
	argv []string
	// exits are the exit codes, besides 0, that mean that it did its work.
	exits []int
	// fresh is a file to remove before each run.
	fresh string
}

// recorderJob accepts findings and an incomplete result, but no failure.
func (b *bench) recorderJob(db string, args ...string) job {
	name := "`" + strings.ReplaceAll(strings.Join(args, " "), b.dir+"/", "") + "`"
	return job{name: name, argv: append([]string{b.recorder, "--config", os.DevNull, "--db", b.path(db)}, args...), exits: []int{1, 3}}
}

func (j job) named(name string) job {
	j.name = name
	return j
}

func (j job) afresh(path string) job {
	j.fresh = path
	return j
}

// sample is one run.
type sample struct {
	Wall  time.Duration
	Bytes int64
	Exit  int
}

// compare runs a job and its baseline in turn, so that both meet the same noise, and prints
// their median times and highest peaks. A baseline with no program is left out.
func (b *bench) compare(ctx context.Context, ours, baseline job) error {
	jobs := []job{ours}
	if len(baseline.argv) > 0 && baseline.argv[0] != "" {
		jobs = append(jobs, baseline)
	}
	samples := make([][]sample, len(jobs))
	for range b.runs + 1 {
		for i, job := range jobs {
			taken, err := b.once(ctx, job)
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], taken)
		}
	}
	mine := summarize(samples[0][1:])
	row := fmt.Sprintf("| %s | %s |", ours.name, mine)
	if len(jobs) == 1 {
		fmt.Println(row, "| | | |")
		return nil
	}
	theirs := summarize(samples[1][1:])
	fmt.Printf("%s %s | %s | %.1f× |\n", row, baseline.name, theirs, theirs.Wall.Seconds()/mine.Wall.Seconds())
	return nil
}

// each times jobs that have no baseline.
func (b *bench) each(ctx context.Context, jobs ...job) error {
	for _, one := range jobs {
		if err := b.compare(ctx, one, job{}); err != nil {
			return err
		}
	}
	return nil
}

// save keeps a job's output, as the input of another.
func (b *bench) save(ctx context.Context, j job, name string) error {
	file, err := os.Create(b.path(name))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, j.argv[0], j.argv[1:]...)
	cmd.Stdout = file
	err = cmd.Run()
	if slices.Contains(j.exits, cmd.ProcessState.ExitCode()) {
		err = nil
	}
	return errors.Join(err, file.Close())
}

func summarize(samples []sample) sample {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.Wall, b.Wall) })
	summary := samples[len(samples)/2]
	for _, taken := range samples {
		summary.Bytes = max(summary.Bytes, taken.Bytes)
	}
	return summary
}

func (s sample) String() string {
	return fmt.Sprintf("%d ms | %d MB", s.Wall.Round(time.Millisecond).Milliseconds(), s.Bytes/1e6)
}

func (b *bench) once(ctx context.Context, j job) (taken sample, err error) {
	self, err := os.Executable()
	if err != nil {
		return taken, err
	}
	if j.fresh != "" {
		if err := os.RemoveAll(j.fresh); err != nil {
			return taken, err
		}
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self, append([]string{launchArgument}, j.argv...)...)
	cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "HOME="+b.dir, "KUBECONFIG="+b.kubeconfig)
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &taken)
	}
	if err != nil || taken.Exit != 0 && !slices.Contains(j.exits, taken.Exit) {
		return taken, fmt.Errorf("%s: exit %d (%w): %s", j.name, taken.Exit, cmp.Or(err, errors.New("it failed")), &stderr)
	}
	return taken, nil
}

// launchArgument makes this program time one command. A child's peak memory starts
// at its parent's, so the parent must be a process that has generated no input.
const launchArgument = "--launch"

func launch(argv []string) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	started := time.Now()
	err := cmd.Run()
	taken := sample{Wall: time.Since(started), Exit: cmd.ProcessState.ExitCode()}
	if cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
	} else if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		taken.Bytes = usage.Maxrss
		if runtime.GOOS != "darwin" {
			taken.Bytes *= 1024
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(taken) // the parent reports a missing answer
}
