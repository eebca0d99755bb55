package render

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// The part of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID          readiness.Rule `json:"id"`
		Description sarifMessage   `json:"shortDescription"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		Rule readiness.Rule `json:"ruleId"`
		sarifNotification
		Locations    []sarifLocation `json:"locations"`
		Fingerprints struct {
			ID string `json:"recorderFinding/v1"`
		} `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifName `json:"logicalLocations"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
)

// ReportSARIF writes a report for code scanning.
func ReportSARIF(w io.Writer, report app.Report, version string) error {
	levels := map[readiness.Severity]string{readiness.Blocker: "error", readiness.Warning: "warning", readiness.Info: "note"}
	driver := sarifDriver{Name: "recorder", Version: version, Rules: []sarifRule{}}
	run := sarifRun{Results: []sarifResult{}}
	for _, finding := range report.Findings {
		if rule := (sarifRule{finding.Rule, sarifMessage{finding.Rule.Summary()}}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
	}
	var gaps []sarifResult
	// GitHub drops a run that is marked unsuccessful, and in SARIF a notification of level error marks it so too.
	invocation := sarifInvocation{Successful: true}
	for _, line := range summaryLines(report) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifText(line)})
	}
	for _, source := range report.Coverage {
		text := strings.Join(append([]string{string(source.Source) + " " + string(source.State), source.Detail}, source.Unread...), "; ")
		notification := sarifNotification{"note", sarifText(Text(text))}
		if !source.Sufficient() {
			notification.Level = "warning"
			gaps = append(gaps, gapResult(source, notification))
		}
		invocation.Notifications = append(invocation.Notifications, notification)
	}
	if !report.Covered() {
		driver.Rules = append(driver.Rules, sarifRule{gapRule, sarifMessage{"Something that could break was not seen"}})
	}
	run.Tool.Driver, run.Invocations = driver, []sarifInvocation{invocation}
	log := sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
	return dataWithList(w, JSON, log, "results", func(yield func(sarifResult) bool) {
		for _, finding := range report.Findings {
			result := sarifResult{Rule: finding.Rule, Locations: []sarifLocation{locate(finding)}}
			result.Level, result.Message, result.Fingerprints.ID = levels[finding.Severity], sarifText(explain(finding)), finding.ID
			if !yield(result) {
				return
			}
		}
		slices.Values(gaps)(yield)
	})
}

const gapRule readiness.Rule = "coverage-gap"

// gapResult makes a gap an alert, so that a run which could not see does not look clean.
func gapResult(source snapshot.Coverage, notification sarifNotification) sarifResult {
	result := sarifResult{Rule: gapRule, sarifNotification: notification}
	result.Locations = []sarifLocation{locate(readiness.Finding{Subject: string(source.Source)})}
	result.Fingerprints.ID = string(source.Source)
	return result
}

// sarifEscaper keeps brackets from making a link, and braces from making a placeholder.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifText(text string) sarifMessage { return sarifMessage{sarifEscaper.Replace(text)} }

// locate gives every finding a file, since GitHub refuses a result without one.
func locate(finding readiness.Finding) sarifLocation {
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(cmp.Or(finding.File, "cluster")))}
	if filepath.IsAbs(finding.File) {
		address.Scheme = "file"
	}
	location := sarifLocation{Logical: []sarifName{{Text(finding.Subject)}}}
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = address.String(), max(finding.Line, 1)
	return location
}
