package demo_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/cli"
	"recorder/cmd/recorder/internal/demo"
	"recorder/diff"
	"recorder/diff/readiness"
)

// newHome gives the test a user with no cluster, no settings and no history.
func newHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("KUBECONFIG", filepath.Join(home, "none"))
	t.Chdir(home)
	return home
}

func run(t *testing.T, wantExit int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if code := cli.Run(t.Context(), append([]string{"recorder"}, args...), cli.Streams{Out: &out, Err: &errs}); code != wantExit {
		t.Fatalf("recorder %v: exit %d, want %d\n%s%s", args, code, wantExit, &out, &errs)
	}
	return out.String(), errs.String()
}

func TestTheDemoRunsTwiceAndItsSuggestionsWork(t *testing.T) {
	home := newHome(t)
	run(t, 0, "demo")
	out, _ := run(t, 0, "demo")
	for _, want := range []string{
		"replay", "shifted", "BLOCKED: demo v1.24", "preferred v1beta1 -> v1", "most stable v1beta1 -> v1", "node-drainer",
		"object-pruned", "mall/orders", "spec.retention", "Stage 1",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}
	suggested := 0
	for line := range strings.Lines(out) {
		command, isCommand := strings.CutPrefix(line, "  recorder ")
		if !isCommand {
			continue
		}
		suggested++
		command, _, _ = strings.Cut(command, ">")
		wantExit := 0
		if strings.Contains(command, " report") {
			wantExit = 1
		}
		if answer, _ := run(t, wantExit, strings.Fields(command)...); !strings.Contains(answer, "queues.example.com") {
			t.Errorf("recorder %s says nothing of the operator:\n%s", command, answer)
		}
	}
	if suggested != 4 {
		t.Errorf("%d commands are suggested, want 4", suggested)
	}
	run(t, 0, "--db", filepath.Join(home, "recorder", "demo", "demo.db"), "db", "verify")
	if among, _ := filepath.Glob(filepath.Join(home, "recorder", "*.db")); len(among) > 0 {
		t.Errorf("the demo wrote %v among the contexts' histories", among)
	}
}

func TestJSONIsTheDiffAlone(t *testing.T) {
	newHome(t)
	out, _ := run(t, 0, "demo", "--db", "d.db", "-o", "json")
	var changes app.Changes
	if err := json.Unmarshal([]byte(out), &changes); err != nil {
		t.Fatal(err)
	}
	if again, _ := run(t, 0, "diff", "--db", "d.db", "--since", "last-upgrade", "-o", "json"); again != out || len(changes.Changes) == 0 {
		t.Errorf("demo printed\n%s\nand diff\n%s", out, again)
	}
}

func TestOnlyAnEarlierDemoIsReplaced(t *testing.T) {
	crds, err := filepath.Abs("capture/operator/1.0.yaml")
	if err != nil {
		t.Fatal(err)
	}
	newHome(t)
	run(t, 0, "snapshot", "--db", "other.db", "--from", crds)
	if err := os.WriteFile("notes.txt", []byte("not a history"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"other.db", "notes.txt"} {
		before, _ := os.ReadFile(path)
		_, message := run(t, 2, "demo", "--db", path)
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) || !strings.Contains(message, "give --db a new file") {
			t.Errorf("%s: changed %t, message %q", path, !bytes.Equal(before, after), message)
		}
	}
}

func TestTheStoryIsTheSameWheneverItIsReplayed(t *testing.T) {
	for name, now := range map[string]time.Time{
		"before the capture was taken": time.Date(2023, 5, 6, 12, 0, 0, 0, time.UTC),
		"with every round at midnight": time.Date(2040, 1, 1, 0, 0, 1, 0, time.UTC),
	} {
		t.Run(name, func(t *testing.T) {
			result, err := demo.Replay(t.Context(), filepath.Join(t.TempDir(), "demo.db"), now)
			if err != nil {
				t.Fatal(err)
			}
			var blockers []string
			for _, finding := range result.Before.Findings {
				if finding.Severity == readiness.Blocker {
					blockers = append(blockers, finding.Subject)
				}
				for _, fact := range finding.Evidence {
					if age := now.Sub(fact.Time); !fact.Time.IsZero() && (age < 0 || age > 14*24*time.Hour) {
						t.Errorf("%s: %v was not shifted", finding.Subject, fact)
					}
				}
			}
			want := []string{"system:serviceaccount:infra:node-drainer (node-drainer)", "Helm release mall/catalog"}
			if !slices.Equal(blockers, want) || !result.Before.Covered() {
				t.Errorf("blockers %q with coverage %v, want %q with full coverage", blockers, result.Before.Coverage, want)
			}
			i := slices.IndexFunc(
				result.After.Changes,
				func(c diff.Change) bool { return c.Type == diff.VersionRemoved && c.Resource == "cronjobs" },
			)
			if i < 0 {
				t.Fatal("the removal of the beta CronJob is missing")
			}
			if clients := result.After.Changes[i].Clients; len(clients) != 1 || clients[0].Agent != "export-scheduler" ||
				clients[0].Requests != 123 {
				t.Errorf("its clients are %+v, want export-scheduler with the 123 calls of the story", clients)
			}
		})
	}
}
