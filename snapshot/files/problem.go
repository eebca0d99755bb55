package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Problem is a file, or a document in one, that could not be read.
type Problem struct {
	File string
	// Line is zero if the problem is with the whole file.
	Line int
	// Reason ends with what to try.
	Reason string
}

func (p Problem) Error() string {
	if place := (Place{p.File, p.Line}).String(); place != "" {
		return place + ": " + p.Reason
	}
	return p.Reason
}

// Place is a line of a file. Either part may be missing.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Place) problem(format string, args ...any) Problem {
	return Problem{File: p.File, Line: p.Line, Reason: fmt.Sprintf(format, args...)}
}

const renderIt = "an unrendered template; render it first (helm template CHART, piped to the path -)"

func unreadable(file string, err error) Problem {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Place{File: file}.problem("cannot be read (%v); check that it exists and that you may read it", err)
}

// explain says why a piece did not parse. A template seldom parses, and the parser's
// complaint about one would only mislead.
func (p piece) explain(err error) Problem {
	at := p.Place
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		at.Line += syntax.line - 1
		if marker := p.templateMarker(at.Line); marker > 0 {
			return Place{p.File, marker}.problem(renderIt)
		}
	}
	return at.problem("%v", err)
}

// templateMarker returns the line of a template action, or zero. Valid manifests hold
// braces too, in indented strings, so only a line that starts with one counts, or the
// line at fault and its neighbours.
func (p piece) templateMarker(fault int) int {
	number := p.Line
	for line := range bytes.Lines(p.text) {
		near := number >= fault-1 && number <= fault+1
		for _, marker := range []string{"{{", "{%"} {
			before, _, found := bytes.Cut(line, []byte(marker))
			if found && (near || len(bytes.TrimSpace(before)) == 0 && (len(before) == 0 || isAction(line))) {
				return number
			}
		}
		number++
	}
	return 0
}

// isAction reports whether a line holds something that only a chart would.
func isAction(line []byte) bool {
	return slices.ContainsFunc([]string{".Values", "include ", "toYaml ", "{%"}, func(word string) bool {
		return bytes.Contains(line, []byte(word))
	})
}

// resemblesObject reports whether a piece that did not parse was meant to hold an object.
// Broken files of other sorts are not our concern.
func (p piece) resemblesObject() bool {
	if p.list != nil || bytes.IndexByte(p.text, 0) >= 0 {
		return true
	}
	if isJSON(p.text) && !bytes.HasPrefix(bytes.TrimSpace(p.text), []byte("{{")) {
		before, _, found := bytes.Cut(p.text, []byte("apiVersion"))
		return found && bytes.Count(before, []byte("{"))-bytes.Count(before, []byte("}")) <= 1
	}
	inChart := slices.Contains(strings.Split(filepath.ToSlash(p.File), "/"), "templates")
	keys, margin := map[string]bool{}, -1
	for line := range bytes.Lines(p.text) {
		content := bytes.TrimLeft(line, " \t")
		if bytes.HasPrefix(content, []byte("{{")) && inChart {
			return true
		}
		key, _, found := bytes.Cut(content, []byte(":"))
		if !found || content[0] == '#' {
			continue
		}
		if margin < 0 {
			margin = len(line) - len(content)
		}
		// One stray space is a typing error; two make a nested key, as in a chart's values.
		if key = bytes.Trim(key, `"' `); len(line)-len(content) <= margin+1 && slices.Contains(objectKeys, string(key)) {
			keys[string(key)] = true
		}
	}
	return (keys["apiVersion"] || keys["kind"]) && len(keys) > 1
}

var objectKeys = []string{"apiVersion", "kind", "metadata", "items"}
