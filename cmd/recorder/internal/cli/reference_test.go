package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

//go:generate go test -run TestCommandReferenceIsCurrent -update

func TestCommandReferenceIsCurrent(t *testing.T) {
	root := newRoot(Streams{})
	var page strings.Builder
	fmt.Fprintf(
		&page,
		"# Commands\n\n<!-- Generated from the help texts by `make generate`. -->\n\n%s\n\nEvery command takes these flags, and "+
			"kubectl's other cluster flags. `recorder completion SHELL`\nprints a completion script for bash, zsh, fish or "+
			"PowerShell.\n\n```text\n%s```\n",
		root.Long,
		root.PersistentFlags().FlagUsagesWrapped(100),
	)
	var describe func(*cobra.Command)
	describe = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if describe(cmd); cmd.HasSubCommands() {
				continue
			}
			if cmd.Example == "" {
				t.Errorf("%s has no example", cmd.CommandPath())
			}
			about := cmd.Long
			if about == "" {
				about = cmd.Short + "."
			}
			fmt.Fprintf(
				&page,
				"\n## %s\n\n```text\n%s\n\n%s\n\n%s\n",
				cmd.CommandPath(),
				strings.TrimSuffix(cmd.UseLine(), " [flags]"),
				about,
				cmd.Example,
			)
			if flags := cmd.LocalFlags().FlagUsagesWrapped(100); flags != "" {
				page.WriteString("\n" + flags)
			}
			page.WriteString("```\n")
		}
	}
	describe(root)

	path := filepath.Join(repository, "docs", "commands.md")
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := os.ReadFile(path)
	if d := cmp.Diff(page.String(), string(saved)); err != nil || d != "" {
		t.Errorf("docs/commands.md is out of date (%v); run `make generate`: %s", err, d)
	}
}
