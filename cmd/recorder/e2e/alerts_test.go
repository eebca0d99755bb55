//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
)

const (
	alertsFile      = chartDir + "/alerts.yaml"
	alertsTestsFile = "../deploy/alerts_test.yaml"
)

type alertsRule struct {
	Alert  string `json:"alert,omitempty"`
	Record string `json:"record,omitempty"`
	Expr   string `json:"expr"`
}

func alertsRules(t *testing.T) (rules []alertsRule) {
	for _, group := range chartReadYAML[struct {
		Groups []struct{ Rules []alertsRule }
	}](t, alertsFile).Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// alertsQueries is all the PromQL that is shipped: the rules, the dashboard and the fleet's page.
func alertsQueries(t *testing.T) []string {
	queries := fleetDocBlocks(t, "promql")
	for _, rule := range alertsRules(t) {
		queries = append(queries, rule.Expr)
	}
	panels := chartReadYAML[struct {
		Panels []struct{ Targets []alertsRule }
	}](t, "../deploy/dashboard.json").Panels
	if len(panels) == 0 {
		t.Fatal("the dashboard has no panel")
	}
	for _, panel := range panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	chartOutput(t, exec.Command(controlplane.ToolForTest(t, "promtool"), "test", "rules", alertsTestsFile))
	tests, err := os.ReadFile(alertsTestsFile)
	controlplane.Check(t, err)
	for _, rule := range alertsRules(t) {
		if !strings.Contains(string(tests), "- alertname: "+rule.Alert+"\n") {
			t.Errorf("%s has no test", rule.Alert)
		}
	}
}

func TestAlertsAndDashboardAreValidPromQL(t *testing.T) {
	var rules []alertsRule
	for i, query := range alertsQueries(t) {
		rules = append(rules, alertsRule{Record: fmt.Sprint("query", i), Expr: query})
	}
	list, err := json.Marshal(rules)
	controlplane.Check(t, err)
	path := filepath.Join(t.TempDir(), "rules.yaml")
	controlplane.Check(t, os.WriteFile(path, fmt.Appendf(nil, "groups: [{name: all, rules: %s}]", list), 0o600))
	chartOutput(t, exec.Command(controlplane.ToolForTest(t, "promtool"), "check", "rules", path))
}

func TestAlertsAndDashboardNameOnlyWhatADaemonExposes(t *testing.T) {
	c := newChartCluster(t, "1.24")
	_, err := c.Client(controlplane.Operator, "laggard/1.0").Get(t.Context(), "/apis/batch/v1beta1/cronjobs")
	controlplane.Check(t, err)
	c.install(fmt.Sprintf("config: {audit-log: [%q]}", c.AuditLog()))
	pod := c.start()
	pod.awaitSources("objects", "complete")
	exposed := pod.await("http", "/metrics", `recorder_deprecated_api_clients{group="batch"`)
	t.Logf("%d series", strings.Count(exposed, "\nrecorder_"))

	metric, word := regexp.MustCompile(`recorder_\w+`), regexp.MustCompile(`\w+`)
	labels := regexp.MustCompile(`(?:by|on) \(([^)]*)\)|(\w+)(?:=~|!~|!=)"`)
	for _, query := range alertsQueries(t) {
		var series []string
		for _, name := range metric.FindAllString(query, -1) {
			lines := regexp.MustCompile(`(?m)^`+name+`[ {].*`).FindAllString(exposed, -1)
			series = append(series, lines...)
			if len(lines) == 0 {
				t.Errorf("no metric %s for: %s", name, query)
			}
		}
		wanted := regexp.MustCompile(`\w+="[^"]*"`).FindAllString(query, -1)
		for _, match := range labels.FindAllStringSubmatch(query, -1) {
			for _, label := range word.FindAllString(match[1]+match[2], -1) {
				if label != "cluster" && label != "job" { // Prometheus adds these
					wanted = append(wanted, label+`="`)
				}
			}
		}
		for _, label := range wanted {
			if !strings.Contains(strings.Join(series, "\n"), label) {
				t.Errorf("no label %s for: %s", label, query)
			}
		}
	}
}
