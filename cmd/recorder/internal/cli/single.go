package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseRepeats keeps a second target from replacing the first, which would then pass for judged.
func refuseRepeats(cmd *cobra.Command) {
	for _, name := range []string{"target", "like"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Value.Type() == "string" {
			flag.Value = &singleValue{Value: flag.Value}
		}
	}
	for _, child := range cmd.Commands() {
		refuseRepeats(child)
	}
}

type singleValue struct {
	pflag.Value
	given bool
}

// Set takes the same value twice, since completion parses the flags twice.
func (v *singleValue) Set(text string) error {
	if v.given && text != v.String() {
		return errors.New("it takes one value; run the command once for each")
	}
	v.given = true
	return v.Value.Set(text)
}
