// Package cli is the command line: one file for each command. Flags and settings stop here.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/cmd/recorder/internal/advice"
	"recorder/cmd/recorder/internal/render"
	"recorder/store"
)

// Streams are the standard streams. Results go to Out; logs and progress go to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// exitCode is an outcome that the output has already explained.
type exitCode int

const (
	exitFindings   exitCode = 1
	exitFailed     exitCode = 2
	exitIncomplete exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// outcome ranks findings above gaps: what was found is certain.
func outcome(findings, complete bool) error {
	switch {
	case findings:
		return exitFindings
	case !complete:
		return exitIncomplete
	}
	return nil
}

// program is one run of the command line.
type program struct {
	Streams
	// settingFlags has a flag for every setting. A command adds those that it uses.
	settingFlags *pflag.FlagSet
	settings     Settings
	configFile   string
	command      *cobra.Command
	kubeconfig   *clientcmd.ClientConfigLoadingRules
	overrides    clientcmd.ConfigOverrides
	clusterFlags *pflag.FlagSet
	all          bool
	log          zerolog.Logger
}

// Run runs the command line, whose first argument is the program's name, and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	root := newRoot(streams)
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl recorder"}
	}
	root.SetArgs(args[1:])
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(streams.Err, "recorder:", render.Text(strings.Join(strings.Fields(advice.On(err).Error()), " ")))
	return int(exitFailed)
}

func newRoot(streams Streams) *cobra.Command {
	p := &program{Streams: streams, settingFlags: newSettingFlags()}
	p.clusterFlags = p.newClusterFlags()
	root := &cobra.Command{
		Use:   "recorder",
		Short: "Record what a Kubernetes cluster serves, and find who breaks when an API version goes",
		Long: `Record what a Kubernetes cluster serves, and find who breaks when an API version goes.

Exit codes: 0 done, 1 findings at or above --fail-on, 2 the command failed,
3 incomplete: no such findings, but something could not be seen.`,
		Example: `  recorder demo                                  # a captured upgrade; needs no cluster
  recorder operators --live                      # which operator breaks something, and when?
  recorder report --live --crds new-crds.yaml    # what breaks if I upgrade this operator?
  recorder report --live --target 1.34           # what breaks if I upgrade Kubernetes?
  recorder snapshot                              # before and after an upgrade, then:
  recorder diff --since last-upgrade`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return p.setUp(cmd) },
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SetUsageTemplate(usageTemplate(root))
	root.SetFlagErrorFunc(withHelp)
	root.PersistentFlags().StringVar(&p.configFile, "config", "",
		"settings `file` (default: recorder/config.yaml in the user's config folder)")
	for _, name := range []string{"db", "output", "cluster-name", "log-level", "log-format"} {
		root.PersistentFlags().AddFlag(p.settingFlags.Lookup(name))
	}
	root.PersistentFlags().AddFlagSet(p.clusterFlags)

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Before an upgrade:", []*cobra.Command{
			p.operatorsCommand(), p.reportCommand(), p.planCommand(), p.checkCommand(), p.fleetCommand(),
		}},
		{"Record:", []*cobra.Command{p.snapshotCommand(), p.ingestCommand(), p.runCommand()}},
		{"Read the history:", []*cobra.Command{p.diffCommand(), p.logCommand(), p.versionsCommand(), p.clientsCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
		}
		root.AddCommand(group.commands...)
	}
	root.AddCommand(p.demoCommand(), p.dbCommand(), p.rbacCommand(), p.versionCommand())
	refuseRepeats(root)
	return root
}

// usageTemplate wraps the flags' descriptions, and points to the cluster flags that help leaves out.
func usageTemplate(root *cobra.Command) string {
	return strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 100 ") +
		"\nkubectl's other cluster flags work too: --as, --server, --token, --request-timeout and so on.\n"
}

func withHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// arguments checks the number of arguments, and says where to read more.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return withHelp(cmd, fmt.Errorf("usage: %s", strings.TrimSuffix(cmd.UseLine(), " [flags]")))
		}
		return nil
	}
}

// optional returns the only argument, if there is one.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func (p *program) setUp(cmd *cobra.Command) (err error) {
	// An unset shell variable would otherwise give the verdict on another target, or act on another history.
	for _, name := range []string{"target", "like", "db"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	p.settings, err = loadSettings(p.settingFlags, p.configFile)
	if err != nil {
		return err
	}
	p.log, err = newLogger(p.Err, p.settings)
	if err != nil {
		return err
	}
	p.command = cmd
	cmd.SetContext(store.WithWaitNotice(cmd.Context(), waitNotice(p.log)))
	return checkFormat(cmd, p.settings.Output)
}
