package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"k8s.io/apimachinery/pkg/util/validation"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/usage"
)

// Settings are what config.yaml can hold. A field's key is its name in kebab case.
type Settings struct {
	DB           string
	HistoryToken string
	ClusterName  string
	Output       render.Format
	LogLevel     string
	LogFormat    string
	Window       time.Duration
	SettlingTime time.Duration
	Skip         []snapshot.Source
	Namespace    []string
	Exclude      []string
	Owner        []string
	OwnerLabel   string
	FailOn       string
	Waivers      []readiness.Waiver

	PrometheusSettings `mapstructure:",squash"`
	DaemonSettings     `mapstructure:",squash"`

	// File is the settings file, if it set anything.
	File string `mapstructure:"-"`
}

// newSettingFlags declares each setting once, with its default and its description.
func newSettingFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.String("db", "", "history `file`, or a daemon's URL to read from (default: one file for each cluster)")
	flags.String("history-token", "", "token that guards a daemon's history")
	flags.String("cluster-name", "", "`name` of the cluster in the output (default: the context's)")
	flags.StringP("output", "o", "table", "`format`: table, json or yaml, and for some commands markdown, junit, sarif, html or script")
	flags.String("log-level", "info", "`level` of the log on standard error: debug, info, warn or error")
	flags.String("log-format", "console", "`format` of the log: console or json")
	flags.String("window", snapshot.Span(app.DefaultWindow), "how long a call counts as evidence")
	flags.String("settling-time", "6h", "how long a return to the earlier release may be a flip of an upgrade")
	flags.StringSlice("skip", nil, "accept the gaps of a `source`, and do not scan it: "+joined(usage.Names()))
	flags.StringSliceP("namespace", "n", nil, "only this `namespace`; repeats")
	flags.StringArray("exclude", nil, "leave out files and findings that match a `glob`; repeats")
	flags.StringSlice("owner", nil, "only the findings of this `owner`; repeats")
	flags.String("owner-label", "team", "`label`, on an object or its namespace, that names its owner")
	flags.String("fail-on", "blocker", "exit 1 at this `severity`: blocker, warning or none")
	declarePrometheusSettings(flags)
	declareDaemonSettings(flags)
	return flags
}

// useSettings gives a command the flags of some settings.
func (p *program) useSettings(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().AddFlag(p.settingFlags.Lookup(name))
	}
}

// loadSettings takes each setting from its flag, its RECORDER_ variable, the file or its default, in that order.
func loadSettings(flags *pflag.FlagSet, path string) (settings Settings, err error) {
	v := viper.New()
	v.SetEnvPrefix("recorder")
	v.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	v.AutomaticEnv()
	if err := v.BindPFlags(flags); err != nil {
		return settings, err
	}
	path, err = readConfig(v, cmp.Or(path, os.Getenv("RECORDER_CONFIG")))
	if err != nil {
		return settings, fmt.Errorf("%s: %w; mend it, or choose another file with --config", path, err)
	}
	for _, key := range slices.Sorted(slices.Values(v.AllKeys())) {
		if flags.Lookup(key) == nil && key != "waivers" {
			return settings, fmt.Errorf("%s: unknown key %q; the keys are in docs/settings.md, and --config chooses another file",
				path, key)
		}
	}
	err = v.UnmarshalExact(&settings, func(config *mapstructure.DecoderConfig) {
		config.MatchName = func(key, field string) bool { return strings.EqualFold(strings.ReplaceAll(key, "-", ""), field) }
		config.DecodeHook = mapstructure.ComposeDecodeHookFunc(
			trimSpace, decodeDuration, decodeDate, mapstructure.StringToWeakSliceHookFunc(","))
	})
	if err != nil {
		return settings, fmt.Errorf("bad setting: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if hasConfig(v) {
		settings.File = path
	}
	return settings, settings.validate(path)
}

// trimSpace drops the space after a list's comma, and the line break that ends a secret made from a file.
func trimSpace(from, _ reflect.Value) (any, error) {
	if from.Kind() == reflect.String {
		return strings.TrimSpace(from.String()), nil
	}
	return from.Interface(), nil
}

func decodeDuration(from, to reflect.Value) (any, error) {
	if to.Type() == reflect.TypeFor[time.Duration]() {
		return app.ParseDuration(fmt.Sprint(from.Interface()))
	}
	return from.Interface(), nil
}

func decodeDate(from, to reflect.Value) (any, error) {
	if from.Kind() != reflect.String || to.Type() != reflect.TypeFor[time.Time]() {
		return from.Interface(), nil
	}
	date, err := time.Parse(time.DateOnly, from.String())
	if err != nil {
		return nil, fmt.Errorf("%q is not a date; write it like 2030-01-31", from.String())
	}
	return date, nil
}

func (s Settings) validate(path string) error {
	for _, source := range s.Skip {
		if err := oneOf("--skip", source, usage.Names()...); err != nil {
			return err
		}
	}
	for _, namespace := range s.Namespace {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("--namespace %q is not the name of a namespace", namespace)
		}
	}
	for i, waiver := range s.Waivers {
		if err := waiver.Validate(); err != nil {
			return fmt.Errorf("%s: waiver %d: %w", path, i+1, err)
		}
	}
	return nil
}

func (s Settings) checkFailOn() error {
	return oneOf("--fail-on", s.FailOn, "blocker", "warning", "none")
}

func oneOf[S ~string](flag string, value S, allowed ...S) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q here; use one of %s", flag, value, joined(allowed))
}

func joined[S ~string](words []S) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}
