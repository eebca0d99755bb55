package daemon

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

func TestNamesStayTextInSlack(t *testing.T) {
	hostile := "```\n<!channel> <https://example.com|click> & " + strings.Repeat("é", 500)
	message := slackMessageOf(news{Cluster: hostile, Target: "1.32", Blockers: slices.Repeat([]readiness.Finding{{Subject: hostile}}, 40)})
	if strings.ContainsAny(message.Text, "<>") || strings.Count(message.Text, "```") != 2 ||
		!strings.Contains(message.Text, "&lt;!channel&gt;") {
		t.Errorf("the text has markup:\n%s", message.Text)
	}
	block := message.Blocks[0].Text
	if block.Type != "plain_text" || len(block.Text) > 3000 || !strings.Contains(block.Text, "and 28 more") {
		t.Errorf("a %s block of %d bytes:\n%s", block.Type, len(block.Text), block.Text)
	}
}

func TestSlackShowsTheReleaseAndWhatBreaksFirst(t *testing.T) {
	message := slackMessageOf(news{Cluster: "prod", Changes: []diff.Change{
		{Type: diff.VersionAdded, Group: "batch", Resource: "cronjobs", Version: "v1"},
		{Type: diff.VersionRemoved, Group: "batch", Resource: "cronjobs", Version: "v1beta1",
			Breaking: true, Clients: make([]diff.Usage, 2)},
		{Type: diff.Release, From: "v1.24.3", To: "v1.25.3"},
	}})
	same(t, "text", `prod: 3 changes
- Kubernetes: v1.24.3 -&gt; v1.25.3
- breaking: cronjobs.batch: v1beta1 removed (2 clients)
- cronjobs.batch: v1 added`, message.Blocks[0].Text.Text)
}

func TestMuchNewsIsSplitAndNoneIsNotSent(t *testing.T) {
	var sizes []string
	for _, message := range (news{Changes: make([]diff.Change, 130), Blockers: make([]readiness.Finding, 90)}).messages(false) {
		part := message.(news)
		sizes = append(sizes, fmt.Sprint(len(part.Changes), "+", len(part.Blockers)))
	}
	same(t, "changes and blockers", []string{"100+0", "30+70", "0+20"}, sizes)
	same(t, "messages without news", 0, len(news{}.messages(true))+len(news{}.messages(false)))
}

func TestAFailedPostDoesNotTellTheURL(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	d := testDaemon(t)
	d.Notify.URL = receiver.URL + "/s3cret"
	redirected := d.post(t.Context(), news{})
	receiver.Close()
	for _, err := range []error{redirected, d.post(t.Context(), news{})} {
		if err == nil || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("got %v", err)
		}
	}
}

func TestOnlyConfirmedReleasesAreNotified(t *testing.T) {
	posted := make(chan news, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var got news
		if json.NewDecoder(r.Body).Decode(&got) == nil {
			posted <- got
		}
	}))
	defer receiver.Close()
	d, now := testDaemon(t), time.Now()
	d.Notify.URL, d.History.Settling, d.History.Now = receiver.URL, 6*time.Hour, func() time.Time { return now }
	for _, step := range []struct {
		after   time.Duration
		release snapshot.Minor
		want    string
	}{
		{0, 31, ""}, {time.Hour, 32, "1.32, and what blocks 1.33"}, {time.Minute, 31, ""}, {time.Minute, 32, ""},
		{time.Hour, 31, ""}, {5 * time.Hour, 31, ""}, {2 * time.Hour, 31, "1.31, and what blocks 1.32"},
	} {
		now = now.Add(step.after)
		surface := snapshot.NewSurface()
		surface.Release = snapshot.Release{Minor: step.release}
		recorded, err := d.History.Append(t.Context(), snapshot.Observation{Cluster: snapshot.Cluster{UID: "1"}, Surface: surface})
		must(t, err)
		report := app.Report{Release: step.release.String(), Target: (step.release + 1).String()}
		if recorded.Observation.Number > 1 {
			report.Findings = []readiness.Finding{{ID: report.Target, Severity: readiness.Blocker}}
		}
		d.report.Store(&report)
		must(t, d.notify(t.Context(), 0))
		var got []string
		for len(posted) > 0 {
			n := <-posted
			for _, change := range n.Changes {
				got = append(got, change.To)
			}
			for _, blocker := range n.Blockers {
				got = append(got, "what blocks "+blocker.ID)
			}
		}
		same(t, fmt.Sprint("news at ", recorded.Observation.Number), step.want, strings.Join(got, ", and "))
	}
}
