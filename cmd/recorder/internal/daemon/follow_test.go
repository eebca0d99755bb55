package daemon

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

// followed is a follower whose passes and clock the test drives.
type followed struct {
	*follower
	t        *testing.T
	dir, log string
	now      time.Time
}

// follow follows a name in a new folder, or with "" the folder.
func follow(t *testing.T, name string) *followed {
	dir := t.TempDir()
	f := &followed{t: t, dir: dir, log: filepath.Join(dir, "audit.log"), now: time.Now().UTC().Truncate(time.Second)}
	f.follower = testDaemon(t).newFollower([]string{filepath.Join(dir, name)}, nil)
	t.Cleanup(func() { f.close() })
	return f
}

func (f *followed) line(user string) []byte { return callBy(f.t, audittest.Plain, user, f.now) }

func (f *followed) passAfter(pause time.Duration) {
	f.t.Helper()
	f.now = f.now.Add(pause)
	must(f.t, f.pass(f.t.Context(), f.now))
}

func (f *followed) step() { f.t.Helper(); f.passAfter(followInterval) }

func (f *followed) restart() {
	_, coverage := stored(f.t, f.daemon)
	f.close()
	f.follower = f.newFollower(f.paths, coverage.Logged)
}

// saw checks that the history holds one call by each of the users, and no other.
func (f *followed) saw(users ...string) snapshot.AuditCoverage {
	f.t.Helper()
	want := map[string]uint64{}
	for _, user := range users {
		want[user] = 1
	}
	got, coverage := stored(f.t, f.daemon)
	same(f.t, "requests", want, got)
	return coverage
}

func TestFollowingLosesNoLine(t *testing.T) {
	for name, happen := range map[string]func(f *followed){
		"when a line is written in halves": func(f *followed) {
			line := f.line("b")
			appendTo(f.t, f.log, line[:90])
			f.step()
			appendTo(f.t, f.log, line[90:], f.line("c"))
		},
		"when the last line has no end": func(f *followed) {
			appendTo(f.t, f.log, f.line("b"), bytes.TrimSpace(f.line("c")))
		},
		"when the log is moved far away, and its writer goes on": func(f *followed) {
			elsewhere := filepath.Join(f.t.TempDir(), "old")
			must(f.t, os.Rename(f.log, elsewhere))
			appendTo(f.t, f.log, f.line("c"))
			f.step()
			f.step()
			appendTo(f.t, elsewhere, f.line("b"))
		},
		"when the log is removed with its tail unread": func(f *followed) {
			appendTo(f.t, f.log, f.line("b"))
			must(f.t, os.Remove(f.log))
			appendTo(f.t, f.log, f.line("c"))
		},
		"when a whole log comes and is compressed between two passes": func(f *followed) {
			must(f.t, os.Remove(f.log))
			appendTo(f.t, filepath.Join(f.dir, "audit-2027-01-02T10-00-00.000.log.gz"), compressed(f.t, f.line("b")))
			appendTo(f.t, f.log, f.line("c"))
		},
		"when compression is caught halfway": func(f *followed) {
			packed := compressed(f.t, slices.Concat(f.line("b"), f.line("c")))
			appendTo(f.t, f.log+".1.gz", packed[:len(packed)-30])
			f.step()
			f.step()
			appendTo(f.t, f.log+".1.gz", packed[len(packed)-30:])
		},
		"when the log is truncated and outgrows its old size": func(f *followed) {
			must(f.t, os.Truncate(f.log, 0))
			appendTo(f.t, f.log, f.line("b"), f.line("c"))
		},
		"when the log is truncated under a writer that keeps its place": func(f *followed) {
			appendTo(f.t, f.log+"-20270102", f.line("b"))
			must(f.t, os.Truncate(f.log, 0))
			must(f.t, os.Truncate(f.log, mostLine+100))
			appendTo(f.t, f.log, f.line("c"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t, "audit.log")
			appendTo(t, f.log, f.line("a"))
			appendTo(t, filepath.Join(f.dir, "audit-staging.log"), f.line("of another cluster"))
			f.step()
			happen(f)
			f.step()
			f.step()
			if coverage := f.saw("a", "b", "c"); len(coverage.Damaged) > 0 || brokenRecords(t, f.daemon) > 0 {
				t.Errorf("%v broken records, and the coverage %+v", brokenRecords(t, f.daemon), coverage)
			}
		})
	}
}

func TestAnyMixOfWritesRotationsAndKillsLosesNoLine(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f := follow(t, "audit.log")
		appendTo(t, f.log)
		var users []string
		var half []byte
		finish := func() { appendTo(t, f.log, half); half = nil }
		for i, action := range rapid.SliceOfN(rapid.SampledFrom([]string{"write", "write", "pass", "rotate", "compress", "kill"}), 1, 14).Draw(r, "actions") {
			rotated := fmt.Sprint(f.log, ".", i)
			switch action {
			case "write":
				finish()
				users = append(users, fmt.Sprint("user-", i))
				line := f.line(users[len(users)-1])
				cut := rapid.IntRange(0, len(line)).Draw(r, "cut")
				appendTo(t, f.log, line[:cut])
				half = line[cut:]
			case "pass":
				f.step()
			case "rotate":
				finish()
				must(t, os.Rename(f.log, rotated))
			case "compress":
				finish()
				text, err := os.ReadFile(f.log)
				must(t, err)
				appendTo(t, rotated+".gz", compressed(t, text))
				must(t, os.Remove(f.log))
			case "kill":
				f.commits.pending = newBatch()
				f.close()
				f.follower = f.newFollower(f.paths, nil)
			}
		}
		finish()
		f.step()
		f.step()
		f.saw(users...)
		if same(t, "broken records", 0, brokenRecords(t, f.daemon)); t.Failed() {
			r.Fail()
		}
	})
}

func TestAFolderMayHoldExportsAndOtherFiles(t *testing.T) {
	f := follow(t, "")
	f.step() // an empty folder is no failure
	var users []string
	for _, shape := range audittest.Shapes() {
		users = append(users, string(shape))
		appendTo(t, filepath.Join(f.dir, string(shape)), callBy(t, shape, string(shape), f.now))
	}
	appendTo(t, filepath.Join(f.dir, "notes.txt"), []byte("these\nare\nnot\nevents\n"))
	appendTo(t, filepath.Join(f.dir, "notes.gz"), compressed(t, []byte("nor\nare\nthese\n")))
	f.step()
	f.step()
	same(t, "damage", nil, f.saw(users...).Damaged)
	same(t, "broken records", 0, brokenRecords(t, f.daemon))
}

func TestALineOverTheLimitIsOneBrokenRecord(t *testing.T) {
	f := follow(t, "audit.log")
	appendTo(t, f.log, f.line("a"), bytes.Repeat([]byte("x"), 2*mostLine+5), []byte("\n"), f.line("b"))
	f.step()
	f.saw("a", "b")
	same(t, "broken records", 1, brokenRecords(t, f.daemon))
}

func TestCoverageOfAFollowedLog(t *testing.T) {
	const silence = 5 * time.Hour
	rotate := func(f *followed) { must(f.t, os.Remove(f.log)) }
	for name, test := range map[string]struct {
		// between happens after the first event, and before the silence is over.
		between func(f *followed)
		periods int
	}{
		"spans a silence":                                          {func(f *followed) { f.passAfter(silence) }, 1},
		"spans a silence with a restart in it":                     {func(f *followed) { f.restart(); f.passAfter(silence) }, 1},
		"spans a silence that a rotation ends":                     {func(f *followed) { f.passAfter(silence); rotate(f) }, 1},
		"spans a silence that a truncation ends":                   {func(f *followed) { f.passAfter(silence); must(f.t, os.Truncate(f.log, 0)) }, 1},
		"has a hole if logs may have come and gone during a stall": {func(f *followed) { rotate(f); f.now = f.now.Add(silence) }, 2},
		"has a hole if they did so between two runs":               {func(f *followed) { rotate(f); f.restart(); f.now = f.now.Add(silence) }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t, "audit.log")
			first := f.now
			appendTo(t, f.log, f.line("a"))
			f.step()
			test.between(f)
			same(t, "coverage before the next event", snapshot.Periods{{From: first, To: first}}, f.saw("a").Logged)
			last := f.now
			appendTo(t, f.log, f.line("b"))
			f.step()
			coverage := f.saw("a", "b")
			same(t, "periods", test.periods, len(coverage.Logged))
			same(t, "span", snapshot.Period{From: first, To: last}, coverage.Reads.Span())
		})
	}

	t.Run("has a hole between two exports that take the same name", func(t *testing.T) {
		f := follow(t, "audit.log")
		appendTo(t, f.log, callBy(t, audittest.Plain, "a", f.now.Add(-4*silence)))
		f.step()
		rotate(f)
		appendTo(t, f.log, callBy(t, audittest.Plain, "b", f.now.Add(-silence)))
		f.step()
		same(t, "periods", 2, len(f.saw("a", "b").Logged))
	})

	t.Run("waits while another server's log cannot be read", func(t *testing.T) {
		f := follow(t, "audit.log")
		other := filepath.Join(f.dir, "other.log")
		f.paths = append(f.paths, other)
		appendTo(t, f.log, f.line("a"))
		if f.pass(t.Context(), f.now) == nil {
			t.Error("a missing log is no failure")
		}
		same(t, "periods", 0, len(f.saw("a").Logged))
		appendTo(t, other)
		f.step()
		same(t, "periods", 1, len(f.saw("a").Logged))
	})

	t.Run("stays damaged beside a sound log of the same time", func(t *testing.T) {
		f := follow(t, "")
		sound := filepath.Join(f.dir, "sound.log")
		appendTo(t, sound, f.line("a"))
		appendTo(t, f.log, f.line("b"), bytes.Repeat([]byte(`{"auditID": "cut`+"\n"), 3))
		f.step()
		appendTo(t, sound, f.line("c"))
		f.step()
		same(t, "damaged periods", 1, len(f.saw("a", "b", "c").Damaged))
	})
}

func TestAStartRereadsOnlyWhatMayHaveBeenMissed(t *testing.T) {
	f := follow(t, "audit.log")
	const day = 24 * time.Hour
	f.covered = snapshot.Periods{{From: f.now.Add(-9 * day), To: f.now.Add(-2 * day)}}
	for i, file := range []struct {
		user string
		age  time.Duration
	}{{"before", 12 * day}, {"covered", 5 * day}, {"at the edge", 2*day + time.Minute}, {"after", day}} {
		path, at := fmt.Sprint(f.log, ".", i), f.now.Add(-file.age)
		appendTo(t, path, callBy(t, audittest.Plain, file.user, at))
		must(t, os.Chtimes(path, at, at))
	}
	f.step()
	f.saw("before", "at the edge", "after")
}

func TestAFileThatHasGoneIsLetGo(t *testing.T) {
	f := follow(t, "")
	appendTo(t, f.log, f.line("a"))
	f.step()
	must(t, os.Remove(f.log))
	f.passAfter(2 * linger)
	same(t, "open files", 0, len(f.files))
}

func TestStandardInputMayBePacked(t *testing.T) {
	now := time.Now()
	for name, text := range map[string][]byte{
		"lines": callBy(t, audittest.Plain, "a", now), "gzip": compressed(t, callBy(t, audittest.Plain, "a", now)),
		"a pretty document": callBy(t, audittest.Pretty, "a", now),
	} {
		d := testDaemon(t)
		d.Stdin = bytes.NewReader(text)
		d.readStdin(t.Context())
		requests, coverage := stored(t, d)
		same(t, name, map[string]uint64{"a": 1}, requests)
		same(t, "periods of "+name, 1, len(coverage.Reads))
	}
}

func TestAShutdownReadsWhatWasJustCompressed(t *testing.T) {
	f := follow(t, "audit.log")
	appendTo(t, f.log+".1.gz", compressed(t, f.line("a")))
	appendTo(t, f.log, f.line("b"))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	f.run(stopped)
	f.saw("a", "b")
}
