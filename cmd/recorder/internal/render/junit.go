package render

import (
	"encoding/xml"
	"io"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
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
func ReportJUnit(w io.Writer, report app.Report, fails func(readiness.Finding) bool) error {
	suite := junitSuite{Name: Text(headline(report))}
	for _, finding := range report.Findings {
		c := junitCase{Class: string(finding.Rule), Name: Text(strings.TrimSpace(finding.Subject + " " + finding.API + " " + finding.Resource)), File: Text(finding.File)}
		if fails(finding) {
			c.Failure = &junitOutcome{Message: Text(finding.Message), Text: explain(finding)}
			suite.Failures++
		} else {
			c.Output = explain(finding)
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, source := range report.Coverage {
		c := junitCase{Class: "coverage", Name: string(source.Source)}
		outcome := &junitOutcome{Message: Text(string(source.State) + ": " + source.Detail), Text: Text(strings.Join(source.Unread, "; "))}
		switch {
		case source.State == snapshot.Skipped:
			c.Skipped = outcome
			suite.Skipped++
		case !source.Sufficient():
			c.Error = outcome
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

// explain gives one finding in full, as the table does.
func explain(finding readiness.Finding) string {
	s := &screen{Style: Style{All: true}}
	cause := []readiness.Finding{finding}
	s.say(plain, "", causeTitle(cause))
	s.cause(cause)
	return s.out.String()
}
