//go:build unix

package store_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

const jobVariable, pathVariable = "STORE_TEST_JOB", "STORE_TEST_PATH"

// TestMain lets the tests run this binary again, as a process that can be killed or limited.
func TestMain(m *testing.M) {
	if job := os.Getenv(jobVariable); job != "" {
		fmt.Fprintln(os.Stderr, work(job, os.Getenv(pathVariable)))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// bulky is an observation whose schema takes several pages.
func bulky(number int) snapshot.Observation {
	noise := make([]byte, 6000)
	_, _ = rand.NewChaCha8([32]byte{byte(number), byte(number >> 8)}).Read(noise)
	return observed(epoch.Add(time.Duration(number)*time.Hour), 30, fmt.Sprintf("%d %x", number, noise))
}

// write adds the observation and the call of that number, as the job asks.
func write(job, path string, number int) error {
	if job == "ingest" {
		// The clock runs fast, so that days are merged and sealed along the way.
		at := epoch.Add(time.Duration(number) * time.Hour)
		return store.Update(background, path, func(w *store.Writer) error {
			return w.AddTally(tallyOf(call{id: number, at: at}), at.Add(time.Duration(number/30)*4*day))
		})
	}
	return errorOf(record(path, bulky(number)))
}

// written is how many writes a history holds.
func written(job, path string) int {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return 0
	}
	if job == "ingest" {
		return int(totalOf(path).Requests)
	}
	return timelineOf(path).Newest().Number
}

// work repeats a job until it fails, and prints a number when it starts and after each success.
func work(job, path string) error {
	if job == "limit" {
		signal.Ignore(syscall.SIGXFSZ)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 300 << 10, Max: 300 << 10}); err != nil {
			return err
		}
	}
	for number := written(job, path); ; number++ {
		fmt.Println(number)
		var err error
		switch job {
		case "import":
			err = store.Import(background, fmt.Sprint(path, ".", number+1), bytes.NewReader(got(os.ReadFile(path+".jsonl"))))
		case "prune":
			err = write(job, path, number+1)
			if err == nil {
				_, err = store.Prune(background, path, store.PruneOptions{Before: bulky(number - 3).Time})
			}
		default:
			err = write(job, path, number+1)
		}
		if err != nil {
			return err
		}
	}
}

// runJob calls then after some successes. It returns the last number that the process
// acknowledged, and what it complained of.
func runJob(t *testing.T, job, path string, successes int, then func(*os.Process)) (acknowledged int, complaint string) {
	command := exec.CommandContext(t.Context(), got(os.Executable()))
	var stderr strings.Builder
	command.Env, command.Stderr = append(os.Environ(), jobVariable+"="+job, pathVariable+"="+path), &stderr
	lines := bufio.NewScanner(got(command.StdoutPipe()))
	must(t, command.Start())
	for line := 0; lines.Scan(); line++ {
		acknowledged = got(strconv.Atoi(lines.Text()))
		if line == successes {
			then(command.Process)
		}
	}
	_ = command.Wait() // it never ends well
	return acknowledged, stderr.String()
}

func TestAKilledProcessLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	source := fixtureHistory(t)
	exported, want := export(t, source), allAnswers(source)
	for _, job := range []string{"snapshot", "ingest", "prune", "import"} {
		t.Run(job, func(t *testing.T) {
			random, path, progress := seeded(), "", 0
			for kill := range trials(8, 250) {
				if kill%10 == 0 || job == "import" { // some kills must hit the creation of the file
					path = newPath(t)
					must(t, os.WriteFile(path+".jsonl", []byte(exported), 0o600))
				}
				// Every other kill waits for a first success, so that a slow machine also has writes to lose.
				acknowledged, complaint := runJob(t, job, path, kill%2, func(process *os.Process) {
					time.Sleep(time.Duration(random.Int64N(int64(1+kill%10) * int64(6*time.Millisecond))))
					must(t, process.Kill())
				})
				same(t, "complaint", "", complaint)
				progress = max(progress, acknowledged)
				if job == "import" {
					for number := 1; number <= acknowledged+1; number++ {
						imported := fmt.Sprint(path, ".", number)
						if _, err := os.Stat(imported); err != nil && number > acknowledged {
							must(t, store.Import(t.Context(), imported, strings.NewReader(exported)))
						}
						verify(t, imported)
						same(t, "answers", want, allAnswers(imported))
					}
					continue
				}
				held := written(job, path)
				if held != acknowledged && held != acknowledged+1 {
					t.Fatalf("kill %d: %d writes were acknowledged, and the file holds %d", kill, acknowledged, held)
				}
				if held > 0 {
					verify(t, path)
				}
			}
			same(t, "some write was acknowledged", true, progress > 0)
		})
	}
}

func TestAFileThatCannotGrowLosesNothing(t *testing.T) {
	path := newPath(t)
	acknowledged, complaint := runJob(t, "limit", path, 0, func(*os.Process) {})
	refused(t, errors.New(complaint), "cannot write", "free space")
	same(t, "observations", max(1, acknowledged), verify(t, path).Observations)
	must(t, write("snapshot", path, acknowledged+1))
}

func TestFilesArePrivateAndAPruneKeepsTheirModeAndLinks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "history.db")
	got(record(path, observed(epoch, 30, "a")))
	must(t, store.Backup(t.Context(), path, path+".backup"))
	mode := func(path string) fs.FileMode { return got(os.Lstat(path)).Mode() }
	for _, file := range []string{path, path + ".lock", path + ".backup", reimport(t, path, path+".imported", false)} {
		same(t, file, 0o600, mode(file))
	}
	same(t, "folder", fs.ModeDir|0o700, mode(filepath.Dir(path)))

	link := newPath(t)
	must(t, errors.Join(os.Chmod(path, 0o640), os.Symlink(path, link)))
	got(store.Prune(t.Context(), link, store.PruneOptions{Before: epoch}))
	same(t, "modes", []fs.FileMode{0o640, fs.ModeSymlink}, []fs.FileMode{mode(path), mode(link).Type()})
}
