package render

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
)

// width is the number of columns in which tables must be readable.
const width = 100

// Style is how to print for people.
type Style struct {
	Colour bool
	// All unfolds what tables otherwise count.
	All bool
}

// ink is the parameter of an ANSI colour sequence.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	dim    ink = "2"
	red    ink = "1;31"
	green  ink = "1;32"
	yellow ink = "1;33"
)

// screen collects text for people. All of it passes through Text.
type screen struct {
	Style
	out bytes.Buffer
}

func show(w io.Writer, style Style, draw func(*screen)) error {
	s := &screen{Style: style}
	draw(s)
	_, err := s.out.WriteTo(w)
	return err
}

// line prints text that has been through Text.
func (s *screen) line(ink ink, lead, safe string) {
	// GitHub Actions takes a line of a job's output that starts with :: for a command.
	if strings.HasPrefix(strings.TrimSpace(safe), "::") {
		safe = strings.Replace(safe, ":", `\x3a`, 1)
	}
	if s.Colour && ink != plain && safe != "" {
		safe = "\x1b[" + string(ink) + "m" + safe + "\x1b[0m"
	}
	s.out.WriteString(lead)
	s.out.WriteString(safe)
	s.out.WriteByte('\n')
}

// say prints a paragraph after a lead, such as an indent, under which its later lines align.
func (s *screen) say(ink ink, lead, paragraph string) {
	for _, line := range wrap(Text(paragraph), width-len(lead)) {
		s.line(ink, lead, line)
		lead = strings.Repeat(" ", len(lead))
	}
}

// verbatim prints a line that must not be wrapped, such as a command to copy.
func (s *screen) verbatim(lead, line string) { s.line(plain, lead, Text(line)) }

// heading starts a section.
func (s *screen) heading(ink ink, title string) {
	s.gap()
	s.say(ink, "", title)
}

func (s *screen) gap() {
	if s.out.Len() > 0 && !bytes.HasSuffix(s.out.Bytes(), []byte("\n\n")) {
		s.out.WriteString("\n")
	}
}

// most is how many of some items to show, if a table shows at most limit.
func (s *screen) most(items, limit int) int {
	if s.All || items <= limit+1 {
		return items
	}
	return limit
}

// wrap breaks between words only, so that a name can always be copied whole.
func wrap(paragraph string, limit int) []string {
	if len(paragraph) <= limit {
		return []string{paragraph}
	}
	var lines []string
	for word := range strings.SplitSeq(paragraph, " ") {
		if last := len(lines) - 1; last >= 0 && columnsOf(lines[last])+1+columnsOf(word) <= limit {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func columnsOf(safe string) int {
	if isPlain(safe) {
		return len(safe)
	}
	return text.StringWidth(safe)
}

// row is a line of a grid: cells, or a title that spans them all.
type row struct {
	ink   ink
	title string
	// nested puts a title under the row before it, not over those after it.
	nested bool
	cells  []string
}

func cells(ink ink, cells ...string) row { return row{ink: ink, cells: cells} }

// grid aligns rows within the width. The last column wraps; any other cell that is
// too long for its column is kept whole, and pushes the rest of its row down a line.
func (s *screen) grid(indent string, rows []row) {
	widths := fit(rows, width-len(indent))
	var line []byte
	for _, row := range rows {
		if row.nested {
			s.say(row.ink, indent+"  - ", row.title)
			continue
		}
		if row.cells == nil {
			s.say(row.ink, "", row.title)
			continue
		}
		// used counts the line's columns. It never ends in a space.
		used, start := 0, len(indent)
		flush := func() {
			s.line(row.ink, "", string(line))
			line, used = line[:0], 0
		}
		for i, cell := range row.cells {
			parts := []string{Text(cell)}
			if i == len(widths)-1 {
				parts = wrap(parts[0], widths[i])
			}
			for j, part := range parts {
				if part != "" && (j > 0 || i > 0 && used > start-gutter) {
					flush()
				}
				part = strings.TrimRight(part, " ")
				if part != "" {
					for ; used < start; used++ {
						line = append(line, ' ')
					}
					line, used = append(line, part...), used+columnsOf(part)
				}
			}
			start += widths[i] + gutter
		}
		flush()
	}
}

const (
	gutter = 2
	// shortestLast fits the longest verb.
	shortestLast = len("deletecollection")
)

// fit gives each column the width of its longest cell, then narrows the widest until all fit.
func fit(rows []row, total int) []int {
	var widths []int
	for _, row := range rows {
		for i, cell := range row.cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], columnsOf(Text(cell))), total)
		}
	}
	if len(widths) == 0 {
		return nil
	}
	last := len(widths) - 1
	left := total - last*gutter
	for _, w := range widths[:last] {
		left -= w
	}
	// The last column takes what is left, but no less than it needs to be readable.
	for need := min(widths[last], max(total-20*last-30, shortestLast)); left < need && last > 0; left++ {
		widths[slices.Index(widths[:last], slices.Max(widths[:last]))]--
	}
	widths[last] = left
	return widths
}

func minute(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04")
}

func dash(value string) string {
	if value == "" {
		return "-"
	}
	return value
}

func commas(values []string) string { return dash(strings.Join(values, ",")) }
