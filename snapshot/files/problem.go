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

const renderIt = "an unrendered template; give the folder of its chart, or render it first"

func unreadable(file string, err error) Problem {
	if errors.Is(err, errFileSize) {
		return Problem{File: file, Reason: err.Error()}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Place{File: file}.problem("cannot be read (%v); check that it exists and that you may read it", err)
}

// explain says why a piece did not parse. A template seldom parses, and the parser's
// complaint about one would only mislead.
func (p piece) explain(err error) Problem {
	if p.part.isRendered() {
		return Place{File: p.File}.problem("once rendered, it is %v", err)
	}
	at := p.Place
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		at.Line += syntax.line - 1
		if marker := p.templateMarker(at.Line); marker > 0 {
			return Place{p.File, marker}.problem(renderIt)
		}
	}
	return at.problem("%v", err)
}

var templateSigns = []string{": {{", ".Values", ".Release", "include ", "toYaml "}

// templateMarker returns the line of a template action, or zero. Valid manifests hold braces
// too, in their strings, so a line counts only if it is next to the fault or shows more.
func (p piece) templateMarker(fault int) int {
	number := p.Line
	for line := range bytes.Lines(p.text) {
		has := func(sign string) bool { return bytes.Contains(line, []byte(sign)) }
		near := number >= fault-1 && number <= fault+1
		if (has("{{") || has("{%")) && (near || line[0] == '{' || slices.ContainsFunc(templateSigns, has)) {
			return number
		}
		number++
	}
	return 0
}

// maxProblems is the most that are listed for one file.
const maxProblems = 20

// abridge shortens the problems of one file. Once it is known to be a template, its other faults say nothing new.
func abridge(problems []Problem) []Problem {
	if at := slices.IndexFunc(problems, func(p Problem) bool { return p.Reason == renderIt }); at >= 0 {
		problems = problems[:at+1]
	}
	if len(problems) <= maxProblems {
		return problems
	}
	next := problems[maxProblems]
	rest := Place{next.File, next.Line}.problem("%d more problems from here on; mend the file", len(problems)-maxProblems)
	return append(problems[:maxProblems], rest)
}

// FirstOf returns an error that gives the first problem and counts the rest, or nil if there is none.
func FirstOf(problems []Problem) error {
	switch len(problems) {
	case 0:
		return nil
	case 1:
		return problems[0]
	}
	return fmt.Errorf("%w (the first of %d problems)", problems[0], len(problems))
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
		key = bytes.Trim(key, `"' `)
		if len(line)-len(content) <= margin+1 && slices.Contains(objectKeys, string(key)) {
			keys[string(key)] = true
		}
	}
	return (keys["apiVersion"] || keys["kind"]) && len(keys) > 1
}

var objectKeys = []string{"apiVersion", "kind", "metadata", "items"}
