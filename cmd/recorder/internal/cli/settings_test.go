package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

const repository = "../../../.."

func settingsIn(t *testing.T, text string) Settings {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := loadSettings(newSettingFlags(), path)
	if err != nil {
		t.Fatal(err)
	}
	settings.File = ""
	return settings
}

func TestConfigFileHoldsEveryDefault(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(repository, "config.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(settingsIn(t, ""), settingsIn(t, string(text)), cmpopts.EquateEmpty()); d != "" {
		t.Errorf("config.yaml differs from the defaults: %s", d)
	}
	newSettingFlags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(string(text), "\n"+flag.Name+":") {
			t.Errorf("config.yaml lacks %s", flag.Name)
		}
	})
}

func TestConfigFileAsPeopleSaveIt(t *testing.T) {
	const clean = "owner-label: équipe\nwindow: 2w\nskip:\n  - audit\n"
	want := settingsIn(t, clean)
	if want.OwnerLabel != "équipe" || want.Window.Hours() != 14*24 || len(want.Skip) != 1 {
		t.Fatalf("the clean file gives %+v", want)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"with a byte-order mark":   "\uFEFF" + clean,
		"by PowerShell":            utf16,
		"with a document marker":   "# mine\n---\n" + clean,
		"with a marker at the end": clean + "---\n",
		"as JSON":                  `{"owner-label": "équipe", "window": "2w", "skip": "audit"}`,
	} {
		if d := cmp.Diff(want, settingsIn(t, text)); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}

func TestSpaceAroundAValueIsDropped(t *testing.T) {
	t.Setenv("RECORDER_HISTORY_TOKEN", "sesame\n")
	got := settingsIn(t, "owner: billing, shop\n")
	if got.HistoryToken != "sesame" || !slices.Equal(got.Owner, []string{"billing", "shop"}) {
		t.Errorf("the token is %q and the owners are %q", got.HistoryToken, got.Owner)
	}
}

func TestValuesThatLookLikeNumbersStayAsWritten(t *testing.T) {
	got := settingsIn(t, "cluster-name: 1.30\nnamespace: [007, true]\nwaivers: [{id: 1234567890e1, reason: r, until: 2030-01-31}]\n")
	values := slices.Concat([]string{got.ClusterName}, got.Namespace, []string{got.Waivers[0].ID})
	if d := cmp.Diff([]string{"1.30", "007", "true", "1234567890e1"}, values); d != "" {
		t.Error(d)
	}
}

func TestASettingsFileOfAnotherSizeOrShapeIsRefused(t *testing.T) {
	var keys strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&keys, "k%d: v\n", i)
	}
	for want, text := range map[string]string{
		"over 256 KiB":             strings.Repeat("# a comment\n", 50000),
		"line 1: it has more keys": keys.String(),
		"line 2: it has more keys": "\n" + strings.Repeat("{a: ", 5000) + strings.Repeat("}", 5000),
	} {
		path := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := loadSettings(newSettingFlags(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}
