package render

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
)

// ReportData is Data for a report, whose findings can be too many to hold as text.
func ReportData(w io.Writer, format Format, report app.Report) error {
	findings := slices.Values(report.Findings)
	report.Findings = []readiness.Finding{}
	return dataWithList(w, format, report, "findings", findings)
}

// PlanData is ReportData for a plan.
func PlanData(w io.Writer, format Format, plan app.Plan) error {
	findings := slices.Values(plan.Findings)
	plan.Findings = []readiness.Finding{}
	return dataWithList(w, format, plan, "findings", findings)
}

// dataWithList is Data for a document whose first list of that name is empty. It writes that list's items one at a time.
// For YAML the list must be at the top.
func dataWithList[D, T any](w io.Writer, format Format, document D, name string, items iter.Seq[T]) error {
	var whole bytes.Buffer
	if err := Data(&whole, format, document); err != nil {
		return err
	}
	// No string can hold either key: JSON escapes its quotes, and YAML its line breaks.
	key := fmt.Sprintf("%q:", name)
	if format == YAML {
		key = "\n" + name + ":"
	}
	before, after, found := bytes.Cut(whole.Bytes(), []byte(key+" []"))
	if !found {
		return fmt.Errorf("the document has no empty list %s", name)
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s%s", before, key)
	var err error
	if format == YAML {
		err = writeYAMLItems(out, items)
	} else {
		err = writeJSONItems(out, string(before[bytes.LastIndexByte(before, '\n')+1:]), items)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s", after)
	return out.Flush()
}

func writeJSONItems[T any](out *bufio.Writer, margin string, items iter.Seq[T]) error {
	separator, end := " [", " []"
	for item := range items {
		text, err := encodeJSON(item, margin+indent, indent)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s%s", separator, margin+indent, bytes.TrimSpace(text))
		separator, end = ",", "\n"+margin+"]"
	}
	_, err := out.WriteString(end)
	return err
}

func writeYAMLItems[T any](out *bufio.Writer, items iter.Seq[T]) error {
	end := " []"
	for item := range items {
		text, err := encodeJSON([]T{item}, "", "")
		if err != nil {
			return err
		}
		var entry bytes.Buffer
		if err := restyle(&entry, string(text)); err != nil {
			return err
		}
		fmt.Fprintf(out, "\n%s", bytes.TrimSpace(entry.Bytes()))
		end = ""
	}
	_, err := out.WriteString(end)
	return err
}
