package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/cli"
)

const (
	repository = "../.."
	readme     = repository + "/README.md"
)

func TestTheREADMEsDemoCommandsRun(t *testing.T) {
	lines := commandsIn(fenced(read(t, readme), "sh"))
	lines = slices.DeleteFunc(lines, func(args []string) bool {
		return args[0] != "demo" && !slices.Contains(args, "demo.db")
	})
	if len(lines) < 2 {
		t.Fatalf("the README shows only %q", lines)
	}
	isolate(t)
	for _, args := range lines {
		want := 0
		if slices.Contains(args, "report") {
			want = 1 // the demo's cluster has blockers
		}
		if code, out, errs := run(t, args...); code != want || out == "" {
			t.Errorf("%q exits %d with %d bytes of output, want %d and some\n%s", args, code, len(out), want, errs)
		}
	}
}

func TestTheREADMEsExcerptIsWhatTheDemoPrints(t *testing.T) {
	excerpt := fenced(read(t, readme), "text")
	// Later blocks may hold other output.
	if len(excerpt) == 0 || !strings.HasPrefix(excerpt[0], "$ recorder") {
		t.Fatal("the README has no excerpt of the demo")
	}
	isolate(t)
	_, out, _ := run(t, "demo")
	times := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)
	rest := times.ReplaceAllString(out, "TIME")
	for part := range strings.SplitSeq(times.ReplaceAllString(excerpt[0], "TIME"), "...\n") {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("the demo does not go on with\n%s\nIt prints\n%s", part, out)
		}
	}
}

func TestTheManualShowsOnlyRealCommandsAndFlags(t *testing.T) {
	shown := map[string][][]string{}
	for _, page := range pages(t) {
		shown[page] = commandsIn(fenced(read(t, page), "sh|yaml"))
	}
	// The reference is generated from the help, whose examples are indented. Its other lines are synopses.
	reference := repository + "/docs/commands.md"
	shown[reference] = commandsIn(regexp.MustCompile(`(?m)^  \w.*$`).FindAllString(read(t, reference), -1))
	if len(shown[readme]) == 0 || len(shown[reference]) == 0 {
		t.Fatal("found no commands to check")
	}
	isolate(t)
	for page, lines := range shown {
		for _, args := range lines {
			// Help for a command that does not exist is that of its parent, which lists commands.
			code, out, errs := run(t, append(args, "--help")...)
			if code != 0 || strings.Contains(out, " [command]\n") {
				t.Errorf("%s: %q is no command\n%s", page, args, errs)
			}
		}
	}
}

func TestTheManualsLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(prose(read(t, page)), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	text := read(t, readme)
	for _, page := range pages(t) {
		if page != readme && !strings.Contains(text, "](docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found no manual: %v", err)
	}
	return append(docs, readme)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func fence(languages string) *regexp.Regexp {
	return regexp.MustCompile("(?ms)^```(?:" + languages + ")\n(.*?)^```$")
}

func fenced(page, languages string) (blocks []string) {
	for _, match := range fence(languages).FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func prose(page string) string { return fence(`\w*`).ReplaceAllString(page, "") }

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose(page), -1) {
		names = append(names, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(match[1], "")), " ", "-"))
	}
	return names
}

// commandsIn finds the arguments of each call of recorder, up to a pipe, a redirection or a comment.
// A quoted argument with a space in it becomes two, which does no harm beside --help.
func commandsIn(scripts []string) (lines [][]string) {
	call := regexp.MustCompile(`(?m)(?:^ *(?:- )?|\| |&& |-- |run: |kubectl |go run \./cmd/)recorder +([^|>#&\s][^|>#&\n]*)`)
	for _, script := range scripts {
		for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1) {
			lines = append(lines, strings.Fields(match[1]))
		}
	}
	return lines
}

// isolate keeps the commands away from the user's own settings, histories and clusters.
func isolate(t *testing.T) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "RECORDER_") {
			t.Setenv(name, "") // restores it afterwards
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("KUBECONFIG", filepath.Join(home, "none"))
}

func run(t *testing.T, args ...string) (code int, out, errs string) {
	t.Helper()
	var stdout, stderr strings.Builder
	code = cli.Run(t.Context(), append([]string{"recorder"}, args...), cli.Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr})
	return code, stdout.String(), stderr.String()
}
