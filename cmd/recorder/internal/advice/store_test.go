package advice_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/advice"
	"recorder/store"
)

func TestErrorsOfTheStoreSayWhatToTry(t *testing.T) {
	folder := t.TempDir()
	absent, text := filepath.Join(folder, "absent"), filepath.Join(folder, "text")
	if err := os.WriteFile(text, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	verify := func(path, head string) error {
		_, err := store.Verify(t.Context(), path, head)
		return err
	}
	_, salvageErr := store.Export(t.Context(), text, io.Discard, true)
	for want, err := range map[string]error{
		"; start one with `recorder snapshot`":    verify(absent, ""),
		"is not a file; name the history's file":  verify(folder, ""),
		"if it was a history, restore a backup":   verify(text, ""),
		"no readable record; restore a backup":    salvageErr,
		"is not a head; give the 64 hex digits":   verify(text, "abc"),
		"overwrites; name a new file with --db":   store.Import(t.Context(), text, strings.NewReader("")),
		"unchanged output of `recorder db export": store.Import(t.Context(), absent, strings.NewReader("notes")),
	} {
		if got := advice.On(err); got == nil || !strings.Contains(got.Error(), want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}
