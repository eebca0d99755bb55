package store_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recorder/store"
)

func export(t failer, path string) string {
	t.Helper()
	var out strings.Builder
	_, err := store.Export(background, path, &out, false)
	must(t, err)
	return out.String()
}

func reimport(t failer, path, dest string, salvage bool) string {
	t.Helper()
	var out bytes.Buffer
	_, err := store.Export(background, path, &out, salvage)
	must(t, err)
	must(t, store.Import(background, dest, &out))
	return dest
}

func TestExportAndImportKeepEverything(t *testing.T) {
	path := smallHistory(t)
	got(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch.Add(-7 * day)}))
	imported := reimport(t, path, newPath(t), false)
	same(t, "answers", allAnswers(path), allAnswers(imported))
	same(t, "contents", verify(t, path).Contents, verify(t, imported).Contents)
	same(t, "second export", export(t, path), export(t, imported))
}

// resign gives edited lines the checksum that their end line lacks.
func resign(text string) string {
	body, end, _ := strings.Cut(text, `{"end":`)
	end, _, _ = strings.Cut(end, `"sha256"`)
	return fmt.Sprintf(`%s{"end":%s"sha256":"%x"}}`, body, end, sha256.Sum256([]byte(body)))
}

func TestABrokenExportIsRefusedAndLeavesNoFile(t *testing.T) {
	whole := export(t, smallHistory(t))
	lines := strings.SplitAfter(whole, "\n")
	without := func(prefix string) string {
		at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, prefix) })
		return strings.Join(slices.Concat(lines[:at], lines[at+1:]), "")
	}
	straySchema := fmt.Sprintf(`{"schema":{"digest":"%x","json":"{}"}}`, sha256.Sum256([]byte("{}")))
	edit := func(from, to string) string { return strings.Replace(whole, from, to, 1) }
	for _, test := range []struct{ name, text, says string }{
		{"nothing", "", "not the export"},
		{"a text file", "dear diary\n", "not the export"},
		{"other JSON", `{"kind":"Event"}` + "\n", "not the export"},
		{"a cut within a line", whole[:len(whole)-20], "export it again"},
		{"a cut between lines", without(`{"end"`), "cut short"},
		{"a lost line of calls", without(`{"calls"`), "checksum"},
		{"a lost schema", resign(without(`{"schema"`)), "schema"},
		{"a lost event", resign(without(`{"event"`)), "do not add up"},
		{"a lost start of a segment", resign(without(`{"segment"`)), "out of place"},
		{"an edited count", edit(`"requests":`, `"requests":1`), "checksum"},
		{"an edited schema", resign(edit(`\"type\"`, `\"tape\"`)), "digest"},
		{"an edited event", resign(edit(`"kind":"Widget0"`, `"kind":"Gadget0"`)), "head"},
		{"days out of order", resign(edit(`"days":[{"from":"2026`, `"days":[{"from":"2027`)), "in order"},
		{"a stray schema", resign(edit(`{"record"`, straySchema+"\n"+`{"record"`)), "no event refers"},
		{"two exports in a row", whole + whole, "follows the end"},
		{"a newer format", edit(`"format":2`, `"format":3`), "newer recorder"},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := newPath(t)
			refused(t, store.Import(t.Context(), path, strings.NewReader(test.text)), test.says)
			same(t, "files", 0, len(slices.DeleteFunc(listFolder(path), func(name string) bool { return name == "history.db.lock" })))
		})
	}
	must(t, store.Import(t.Context(), newPath(t), strings.NewReader(resign(whole))))
}

func TestNothingIsOverwritten(t *testing.T) {
	path, precious := smallHistory(t), writeFile(t, []byte("precious"))
	for _, err := range []error{
		store.Import(t.Context(), precious, strings.NewReader(export(t, path))),
		store.Backup(t.Context(), path, precious),
		store.Backup(t.Context(), path, path),
	} {
		refused(t, err, "never overwrit")
		same(t, "wraps fs.ErrExist", true, errors.Is(err, fs.ErrExist))
	}
	same(t, "content", "precious", string(got(os.ReadFile(precious))))
}

func TestBackupsAndCopiesAreHistoriesThatCanBeCarriedOn(t *testing.T) {
	path, backup := smallHistory(t), newPath(t)
	must(t, store.Backup(t.Context(), path, backup))
	same(t, "files", []string{"history.db"}, listFolder(backup))
	var download bytes.Buffer
	must(t, store.Copy(t.Context(), path, &download))
	for _, duplicate := range []string{backup, writeFile(t, download.Bytes())} {
		same(t, "answers", allAnswers(path), allAnswers(duplicate))
		for i := range 3 {
			addTally(t, duplicate, minutes(i, i), epoch)
			verify(t, duplicate)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestASlowConsumerHoldsNoLock(t *testing.T) {
	path, spools := smallHistory(t), t.TempDir()
	t.Setenv("TMPDIR", spools)
	writes := 0
	out := writerFunc(func(p []byte) (int, error) {
		writes++
		addTally(t, path, minutes(writes, writes), epoch) // this would wait for a lock that its own caller holds
		return len(p), nil
	})
	must(t, store.Copy(t.Context(), path, out))
	got(store.Export(t.Context(), path, out, false))
	same(t, "wrote during both", true, writes >= 2)
	same(t, "spools left", 0, len(got(os.ReadDir(spools))))

	t.Setenv("TMPDIR", filepath.Join(spools, "absent"))
	must(t, store.Copy(t.Context(), path, io.Discard))
}

func TestASavedHeadProvesThatThePastWasNotRewritten(t *testing.T) {
	write := func(titles ...string) string {
		path := newPath(t)
		for _, title := range titles {
			got(record(path, observed(epoch, 30, title)))
		}
		return path
	}
	saved := verify(t, write("a", "b"))
	same(t, "events vouched for", saved.Events, got(store.Verify(t.Context(), write("a", "b", "c"), saved.Head)).SavedHeadEvents)
	for _, path := range []string{write("x", "b", "c"), write("a")} {
		_, err := store.Verify(t.Context(), path, saved.Head)
		refused(t, err, "never had the head")
	}
	_, err := store.Verify(t.Context(), write("a"), "abc")
	refused(t, err, "not a head")
}

func TestAPutInForceCannotBePassedOffAsPruned(t *testing.T) {
	path := newPath(t)
	got(record(path, observed(epoch, 30, "a")))
	lines := strings.Split(export(t, path), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "putResource") })
	event := strings.TrimSuffix(strings.TrimPrefix(lines[at], `{"event":`), "}")
	lines[at] = fmt.Sprintf(`{"event":{"pruned":"%x"}}`, sha256.Sum256([]byte(event)))
	refused(t, store.Import(t.Context(), newPath(t), strings.NewReader(resign(strings.Join(lines, "\n")))), "do not add up to its surface")
}
