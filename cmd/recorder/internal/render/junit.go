package render

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

type junitSuite struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    junitCases `xml:"testcase"`
	Output   string     `xml:"system-out"`
}

// junitCases makes the case of each finding only as it is written, since there can be very many.
type junitCases struct {
	findings []readiness.Finding
	fails    func(readiness.Finding) bool
	sources  []junitCase
}

func (cases junitCases) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	ids := uniqueNames{}
	for _, finding := range cases.findings {
		words := strings.Fields(finding.LastingSubject() + " " + finding.API + " " + finding.Resource)
		name := fmt.Sprintf("%s [%s]", strings.Join(words, " "), ids.add(finding.ID))
		c := junitCase{Class: string(finding.Rule), Name: Text(name), File: Text(finding.File)}
		if cases.fails(finding) {
			c.Failure = &junitOutcome{Message: Text(finding.Message), Text: explain(finding)}
		} else {
			c.Output = explain(finding)
		}
		if err := encoder.EncodeElement(c, start); err != nil {
			return err
		}
	}
	return encoder.EncodeElement(cases.sources, start)
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ReportJUnit writes a case for each finding and each source. A finding fails if it makes
// the command fail, and a source that could not be seen is an error.
//
// GitLab follows a test by its suite, class and name, and keeps one of each. So those are
// unique, and hold nothing that changes between runs, such as a verdict or a line.
func ReportJUnit(w io.Writer, report app.Report, fails func(readiness.Finding) bool) error {
	suite := junitSuite{
		Name:   Text(strings.TrimSpace("recorder " + report.Cluster)),
		Cases:  junitCases{findings: report.Findings, fails: fails},
		Output: strings.Join(summaryLines(report), "\n"),
	}
	for _, finding := range report.Findings {
		if fails(finding) {
			suite.Failures++
		}
	}
	sources := uniqueNames{}
	for _, source := range report.Coverage {
		c := junitCase{Class: "coverage", Name: sources.add(string(source.Source))}
		outcome := &junitOutcome{Message: Text(string(source.State) + ": " + source.Detail), Text: Text(strings.Join(source.Unread, "; "))}
		switch {
		case source.State == snapshot.Skipped:
			c.Skipped = outcome
			suite.Skipped++
		case !source.Sufficient():
			c.Error = outcome
			suite.Errors++
		}
		suite.Cases.sources = append(suite.Cases.sources, c)
	}
	suite.Tests = len(report.Findings) + len(report.Coverage)
	out := bufio.NewWriter(w) // which keeps the first error for Flush
	fmt.Fprint(out, xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", indent)
	err := encoder.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite})
	fmt.Fprintln(out)
	return cmp.Or(err, out.Flush())
}

// uniqueNames numbers a name from its second use on.
type uniqueNames map[string]int

func (u uniqueNames) add(name string) string {
	u[name]++
	if u[name] == 1 {
		return name
	}
	return fmt.Sprintf("%s #%d", name, u[name])
}

// summaryLines are the verdict and what shaped it, for formats that have no other place for them.
func summaryLines(report app.Report) []string {
	lines := []string{Text(headline(report))}
	for _, note := range policyNotes(report) {
		lines = append(lines, Text(note))
	}
	return lines
}

// explain gives one finding in full, as the table does.
func explain(finding readiness.Finding) string {
	s := &screen{All: true}
	cause := []readiness.Finding{finding}
	s.say(plain, "", causeTitle(cause))
	s.cause(cause)
	return s.out.String()
}
