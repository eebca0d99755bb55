package store_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"recorder/store"
	"recorder/store/internal/segments"
)

const pageSize = 4096

// damageTrial is a sound history, and what it answers.
type damageTrial struct {
	file    []byte
	answers []string
	export  string
	path    string
	caught  int
}

func newDamageTrial(t *testing.T) *damageTrial {
	path := smallHistory(t)
	var used bytes.Buffer
	must(t, store.Copy(t.Context(), path, &used))
	return &damageTrial{file: got(os.ReadFile(path))[:used.Len()], answers: allAnswers(path), export: export(t, path), path: path}
}

// try puts a damaged file in place. Every way to read it must give the right answer or ErrDamaged.
func (v *damageTrial) try(t *testing.T, damage string, file []byte) {
	t.Helper()
	must(t, os.WriteFile(v.path, file, 0o600))
	passed := func(err error) bool {
		t.Helper()
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			t.Fatalf("%s: %v", damage, err)
		}
		return err == nil
	}
	_, verifyErr := store.Verify(t.Context(), v.path, "")
	sound := passed(verifyErr)
	if have, err := answers(v.path, time.Time{}); passed(err) || sound {
		same(t, damage, v.answers, have)
	}
	var out strings.Builder
	if _, err := store.Export(t.Context(), v.path, &out, false); passed(err) || sound {
		same(t, damage, v.export, out.String())
	}
	if !sound {
		v.caught++
		v.salvage(t, damage)
	}
	if !bytes.Equal(file, got(os.ReadFile(v.path))) {
		t.Fatalf("%s: reading changed the file", damage)
	}

	// A writer must refuse too, or else not spread the damage.
	if !passed(store.Update(t.Context(), v.path, func(w *store.Writer) error { return w.SetNotified(got(w.Notified())) })) {
		same(t, damage+": file after a refused write", true, bytes.Equal(file, got(os.ReadFile(v.path))))
	} else if have, err := answers(v.path, time.Time{}); passed(err) || sound {
		same(t, damage+", then a write", v.answers, have)
	}
}

// salvage must give an export that imports, and must own up to any difference.
func (v *damageTrial) salvage(t *testing.T, damage string) {
	t.Helper()
	var out bytes.Buffer
	exported, err := store.Export(t.Context(), v.path, &out, true)
	if err != nil {
		refused(t, err, "no readable record")
		return
	}
	saved := v.path + ".saved"
	defer os.Remove(saved)
	must(t, store.Import(t.Context(), saved, &out))
	verify(t, saved)
	if len(exported.Lost) == 0 {
		same(t, damage+", salvaged", v.answers, allAnswers(saved))
	}
}

func TestAFlippedByteNeverGivesAnotherAnswer(t *testing.T) {
	t.Parallel()
	v, random := newDamageTrial(t), seeded()
	flips := trials(60, 3000)
	for i := range flips {
		// Chance alone would seldom hit the few bytes that steer bbolt, which start each page.
		at := random.IntN(len(v.file))
		if i%3 > 0 {
			at = at/pageSize*pageSize + random.IntN([]int{1: 32, 2: 160}[i%3])
		}
		file := slices.Clone(v.file)
		file[at] ^= byte(1 + random.IntN(255))
		v.try(t, fmt.Sprintf("byte %d set to %d", at, file[at]), file)
	}
	t.Logf("%d of %d flips were caught, and the rest hit unused bytes", v.caught, flips)
	same(t, "some flips mattered", true, v.caught > flips/10)
}

func TestATruncatedFileIsRefused(t *testing.T) {
	t.Parallel()
	v, random := newDamageTrial(t), seeded()
	lengths := []int{0, 1, 80, pageSize, pageSize + 80, 2 * pageSize, len(v.file) - 1}
	for range trials(10, 1000) {
		lengths = append(lengths, random.IntN(len(v.file)))
	}
	for page := range trials(0, len(v.file)/pageSize) {
		lengths = append(lengths, page*pageSize)
	}
	for _, length := range lengths {
		v.try(t, fmt.Sprintf("cut at %d", length), v.file[:length])
	}
	same(t, "cuts caught", len(lengths), v.caught)
}

func TestACycleOfPagesIsRefused(t *testing.T) {
	v := newDamageTrial(t)
	for at := 2 * pageSize; at < len(v.file); at += pageSize {
		if page := v.file[at:]; binary.NativeEndian.Uint64(page) == uint64(at/pageSize) && page[8] == 1 {
			file := slices.Clone(v.file)
			copy(file[at+24:], page[:8]) // the first child of this branch becomes the branch itself
			v.try(t, fmt.Sprintf("page %d is its own child", at/pageSize), file)
		}
	}
	same(t, "a live branch was among them", true, v.caught > 0)
}

func TestABrokenMetaPageDoesNotTurnTheHistoryBack(t *testing.T) {
	v := newDamageTrial(t)
	for page := range 2 {
		file := slices.Clone(v.file)
		file[page*pageSize+64] ^= 1
		v.try(t, fmt.Sprintf("meta page %d", page), file)
	}
	same(t, "caught", 2, v.caught)
}

func TestAWriterDoesNotTakeAPageInUseForFree(t *testing.T) {
	v, number := newDamageTrial(t), binary.NativeEndian.Uint64
	meta := v.file[16:]
	if other := meta[pageSize:]; number(other[48:]) > number(meta[48:]) {
		meta = other
	}
	root, freelist := meta[16:24], number(meta[32:])
	copy(v.file[freelist*pageSize+16:], root)
	must(t, os.WriteFile(v.path, v.file, 0o600))
	refused(t, errorOf(record(v.path, observed(epoch, 30, "a"))), "used twice")
	same(t, "answers", v.answers, allAnswers(v.path))
}

func TestAFileCutShortDuringAReadIsAnError(t *testing.T) {
	path := smallHistory(t)
	err := store.View(t.Context(), path, func(r *store.Reader) error {
		if err := os.Truncate(path, 2*pageSize); err != nil {
			t.Skip("this system does not let a mapped file shrink")
		}
		_, err := r.Records()
		return err
	})
	same(t, "damaged", true, errors.Is(err, store.ErrDamaged))
}

// rewrite changes a record as docs/file-format.md describes it, and keeps its checksum and the head's transaction right.
func rewrite(t *testing.T, path, key string, change func(payload string) string) {
	db := got(bbolt.Open(path, 0o600, nil))
	defer db.Close()
	must(t, db.Update(func(tx *bbolt.Tx) error {
		put := func(key string, change func(string) string) {
			name, _, _ := strings.Cut(key, "/")
			bucket := cmp.Or(tx.Bucket([]byte(name)), tx.Bucket([]byte(key)))
			var payload string
			if old := bucket.Get([]byte(key)); old != nil {
				payload = string(old[13:])
			}
			payload = change(payload)
			value := binary.BigEndian.AppendUint32(append([]byte("\xf7REC"), byte(len(key))), uint32(len(payload)))
			value = binary.BigEndian.AppendUint32(value, crc32.Checksum([]byte(key+payload), crc32.MakeTable(crc32.Castagnoli)))
			must(t, bucket.Put([]byte(key), append(value, payload...)))
		}
		put("head", replacing(fmt.Sprintf(`"tx":%d`, tx.ID()-1), fmt.Sprintf(`"tx":%d`, tx.ID())))
		put(key, change)
		return nil
	}))
}

func replacing(from, to string) func(string) string {
	return func(text string) string { return strings.Replace(text, from, to, 1) }
}

func TestVerifyFindsWhatChecksumsCannot(t *testing.T) {
	pruned := func(string) string { return `{"pruned":"` + strings.Repeat("0", 64) + `"}` }
	for _, test := range []struct {
		name, key string
		change    func(string) string
		says      string
	}{
		{"a rewritten event", "event/000000000002", replacing("Widget", "Gadget"), "hash chain"},
		{"an event pruned after the first moment", "event/000000000004", pruned, "marked as pruned"},
		{"a record that nothing names", "event/000000000099", pruned, "accounts for"},
		{"a head without its index", "head", replacing(`"index"`, `"other"`), "index disagrees"},
		{"a head that ends within a batch", "head", replacing(`"events":5`, `"events":4`), "hash chain"},
		{"a stale head", "head", replacing(`"tx":`, `"tx":1`), "from transaction"},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := newPath(t)
			got(record(path, observed(epoch, 30, "a")))
			got(record(path, observed(epoch, 30, "b")))
			rewrite(t, path, test.key, test.change)
			_, err := store.Verify(t.Context(), path, "")
			refused(t, err, test.says)
		})
	}
}

func TestWrongTotalsAreFoundAndAnExportMendsThem(t *testing.T) {
	path, mended := smallHistory(t), newPath(t)
	want := export(t, path)
	db := got(bbolt.Open(path, 0o600, nil))
	var sealed []string
	must(t, db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
			if key := string(name); strings.HasPrefix(key, "condensed/") {
				sealed = append(sealed, key)
			}
			return nil
		})
	}))
	must(t, db.Close())
	for _, key := range sealed {
		rewrite(t, path, key, func(string) string { return string(got(segments.Layout{Sealed: true}.Encode(nil))) })
	}
	_, err := store.Verify(t.Context(), path, "")
	refused(t, err, "rows are not the sums")

	must(t, store.Import(t.Context(), mended, strings.NewReader(export(t, path))))
	verify(t, mended)
	same(t, "export", want, export(t, mended))
}

func TestSalvageNeedsNoCondensedMonth(t *testing.T) {
	path := smallHistory(t)
	want := export(t, path)
	flipRecords(t, path, "condensed/")
	_, err := store.Verify(t.Context(), path, "")
	refused(t, err, "checksum")
	same(t, "export", want, export(t, reimport(t, path, newPath(t), true)))
}

func TestWhatIsNoHistoryIsRefusedAndLeftUntouched(t *testing.T) {
	foreign, newer := newPath(t), smallHistory(t)
	db := got(bbolt.Open(foreign, 0o600, &bbolt.Options{NoFreelistSync: true}))
	must(t, db.Update(func(tx *bbolt.Tx) error { return got(tx.CreateBucket([]byte("key"))).Put([]byte("a"), []byte("b")) }))
	must(t, db.Close())
	rewrite(t, newer, "head", func(string) string { return `{"format":3,"events":{"shape":"new"}}` })

	for _, test := range []struct{ name, path, says string }{
		{"an empty file", writeFile(t, nil), "recorder history"},
		{"a text file", writeFile(t, bytes.Repeat([]byte("dear diary\n"), 2000)), "recorder history"},
		{"another program's bbolt file", foreign, "recorder history"},
		{"a newer format", newer, "use a newer recorder"},
	} {
		t.Run(test.name, func(t *testing.T) {
			before := got(os.ReadFile(test.path))
			for _, err := range everyOperation(t, test.path) {
				refused(t, err, test.path, test.says)
			}
			_, err := record(test.path, observed(epoch, 30, "a"))
			refused(t, err, test.says)
			same(t, "file", string(before), string(got(os.ReadFile(test.path))))
		})
	}
}

func errorOf[T any](_ T, err error) error { return err }

// everyOperation tries all that needs an existing history.
func everyOperation(t *testing.T, path string) []error {
	ctx := t.Context()
	return []error{
		errorOf(answers(path, epoch)),
		errorOf(store.Verify(ctx, path, "")),
		errorOf(store.Export(ctx, path, io.Discard, false)),
		errorOf(store.Export(ctx, path, io.Discard, true)),
		errorOf(store.Prune(ctx, path, store.PruneOptions{Before: epoch})),
		errorOf(store.Prune(ctx, path, store.PruneOptions{Before: epoch, CallsOnly: true})),
		store.Copy(ctx, path, io.Discard),
		store.Backup(ctx, path, newPath(t)),
	}
}
