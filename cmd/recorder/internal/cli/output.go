package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

// extraFormats is the annotation that lists a command's formats beyond table, JSON and YAML.
const extraFormats = "formats"

// checkFormat runs before the command, so that a typo costs no work and records nothing.
func checkFormat(cmd *cobra.Command, format render.Format) error {
	allowed := []render.Format{render.Table, render.JSON, render.YAML}
	for name := range strings.FieldsSeq(cmd.Annotations[extraFormats]) {
		allowed = append(allowed, render.Format(name))
	}
	return oneOf("-o", format, allowed...)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func (p *program) style() render.Style { return render.Style{Colour: wantsColour(p.Out), All: p.all} }

// emit prints a document as a table, or as JSON or YAML.
func emit[D any](p *program, document D, table func(io.Writer, render.Style, D) error) error {
	if p.settings.Output == render.Table {
		return table(p.Out, p.style(), document)
	}
	return render.Data(p.Out, p.settings.Output, document)
}

// answer makes a command of a question to the history and the table that shows its answer.
func answer[D any](
	p *program,
	table func(io.Writer, render.Style, D) error,
	ask func(context.Context, app.History, []string) (D, error),
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		history, err := p.history()
		if err != nil {
			return err
		}
		document, err := ask(cmd.Context(), history, args)
		if err != nil {
			return err
		}
		return emit(p, document, table)
	}
}
