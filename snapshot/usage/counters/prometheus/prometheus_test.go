package prometheus

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"recorder/snapshot"
)

// The end-to-end tests have a real Prometheus. These are the answers that one cannot be made to give.

var lastHours = func() snapshot.Period {
	now := time.Now().UTC()
	return snapshot.Period{From: now.Add(-3 * time.Hour), To: now}
}()

type labels = map[string]string

// store answers with the same value at each step.
type store struct {
	// servers have the labels of each target.
	servers  []labels
	started  float64
	down     bool
	warnings []string
	queries  atomic.Int32
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.queries.Add(1)
	answer := map[string]any{"status": "success", "warnings": s.warnings}
	var all []any
	steady := func(metric labels, value float64) {
		number := func(name string) float64 {
			n, _ := strconv.ParseFloat(r.FormValue(name), 64)
			return n
		}
		var points [][]any
		for at := number("start"); at <= number("end"); at += number("step") {
			points = append(points, []any{at, fmt.Sprint(value)})
		}
		all = append(all, map[string]any{"metric": metric, "values": points})
	}
	for _, server := range s.servers {
		target := func(role string) labels {
			return labels{"job": server["job"], "instance": server["instance"], roleLabel: role}
		}
		switch query := r.FormValue("query"); {
		case query == "":
			series := labels{"version": "v1", "resource": "namespaces", "verb": "GET"}
			maps.Copy(series, server)
			all = append(all, series)
		case strings.HasPrefix(query, "group by"):
			if steady(target(""), 1); s.down {
				steady(labels{"job": server["job"], "instance": "down"}, 0)
			}
		default:
			steady(target(startRole), cmp.Or(s.started, 1.7e9))
			steady(target(pulseRole), 5)
		}
	}
	if answer["data"] = all; r.FormValue("query") != "" {
		answer["data"] = map[string]any{"resultType": "matrix", "result": all}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func oneServer() []labels { return []labels{{"job": "apiserver", "instance": "a"}} }

func read(t *testing.T, config Config, query Query) (*snapshot.Counts, error) {
	t.Helper()
	client, err := New(config, nil)
	if err != nil {
		t.Fatal(err)
	}
	query.Period = lastHours
	return client.Read(t.Context(), query)
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(status int, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	})
}

func TestABadAnswerIsNamedAndCoversNothing(t *testing.T) {
	whole := &store{servers: oneServer()}
	afterTheSurvey := func(then http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.FormValue("query"), "label_replace") {
				then.ServeHTTP(w, r)
			} else {
				whole.ServeHTTP(w, r)
			}
		})
	}
	two := func(name, a, b string) *store {
		return &store{servers: []labels{{"instance": "a", name: a}, {"instance": "b", name: b}}}
	}
	for name, test := range map[string]struct {
		handler http.Handler
		says    string
		remedy  snapshot.Remedy
	}{
		"no token":     {answering(401, "CANARY"), "refuses (HTTP 401)", GiveToken},
		"no right":     {answering(403, "CANARY"), "refuses (HTTP 403)", GiveToken},
		"a wrong path": {answering(404, "CANARY"), "HTTP 404", CheckAddress},
		"a login page": {answering(200, "<html>CANARY</html>"), "not that of a Prometheus", CheckAddress},
		"other JSON":   {afterTheSurvey(answering(200, `{"ok": true}`)), "not that of a Prometheus", CheckAddress},
		"half an answer": {
			afterTheSurvey(answering(200, `{"status": "success", "data": {"resultType": "matrix", "result": [{`)),
			"breaks off", CheckAddress,
		},
		"an outage": {afterTheSurvey(answering(503, "CANARY")), "503", AskAgain},
		"too many samples": {
			afterTheSurvey(answering(422, `{"status": "error", "errorType": "execution", "error": "too many samples"}`)),
			"too many", AskAgain,
		},
		"a store that is down": {afterTheSurvey(&store{servers: oneServer(), warnings: []string{"store 2 is down"}}),
			"store 2 is down", AskAgain},
		"no such series":    {&store{}, "has no series", ScrapeAPIServer},
		"no version label":  {&store{servers: []labels{{"version": ""}}}, "without its version", ScrapeAPIServer},
		"two clusters":      {two("k8s_cluster_name", "prod", "test"), "k8s_cluster_name is prod, test", SelectCluster},
		"by any other name": {two("env", "prod", "test"), "env is prod, test", SelectCluster},
	} {
		t.Run(name, func(t *testing.T) {
			address := strings.Replace(serve(t, test.handler), "//", "//user:CANARY@", 1)
			counts, err := read(t, Config{Address: address}, Query{})
			problem, named := errors.AsType[*Error](err)
			if !named || !strings.Contains(err.Error(), test.says) || strings.Contains(err.Error(), "CANARY") ||
				problem.Remedy != test.remedy {
				t.Errorf("got %#v", err)
			}
			if covered := counts.Coverage.Watched(); len(covered) > 0 {
				t.Errorf("it covers %v", covered)
			}
		})
	}
}

func TestNothingListening(t *testing.T) {
	server := httptest.NewServer(&store{})
	server.Close()
	if _, err := read(t, Config{Address: server.URL}, Query{}); err == nil || !strings.Contains(err.Error(), "cannot be reached") {
		t.Errorf("got %v", err)
	}
}

func TestWhichTargetsAreServers(t *testing.T) {
	for name, test := range map[string]struct {
		store *store
		want  int
	}{
		"two servers": {&store{servers: append(oneServer(), labels{"job": "apiserver", "instance": "b"})}, 2},
		"an aggregated server": {&store{servers: append(oneServer(), labels{"job": "apiserver", "instance": "b",
			"group": "metrics.k8s.io"})}, 1},
		"one process, two jobs": {&store{servers: append(oneServer(), labels{"job": "kubelet", "instance": "b"})}, 1},
		"a target that is down": {&store{servers: oneServer(), down: true}, 0},
	} {
		counts, err := read(t, Config{Address: serve(t, test.store)}, Query{})
		got := 0
		for counts.Coverage.Seen(got+1).Duration() >= lastHours.Duration() {
			got++
		}
		if err != nil || got != test.want {
			t.Errorf("%s: %d servers are covered, with error %v", name, got, err)
		}
	}
}

func TestAnotherClustersPrometheusIsRefused(t *testing.T) {
	started := lastHours.From.Add(-time.Hour).Truncate(time.Second)
	address := serve(t, &store{servers: oneServer(), started: float64(started.Unix())})
	for name, test := range map[string]struct {
		started time.Time
		refused bool
	}{
		"the same server":           {started, false},
		"another":                   {started.Add(time.Minute), true},
		"one that has just started": {lastHours.To.Add(-time.Minute), false},
	} {
		_, err := read(t, Config{Address: address}, Query{Lives: []snapshot.Period{{From: test.started, To: lastHours.To}}})
		if (err != nil) != test.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheTokenGoesToItsHostAlone(t *testing.T) {
	write := func(name string, data []byte) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	elsewhere := &store{servers: oneServer()}
	target := serve(t, elsewhere)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, target, http.StatusTemporaryRedirect)
		default:
			(&store{servers: oneServer()}).ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	authority := write("ca.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for says, config := range map[string]Config{
		"":                  {Address: server.URL, CAFile: authority, TokenFile: write("token", []byte("sesame\r\n"))},
		"unknown authority": {Address: server.URL, Token: "sesame"},
		"refuses":           {Address: server.URL, CAFile: authority, Token: "barley"},
		"redirects":         {Address: server.URL + "/moved", CAFile: authority, Token: "sesame"},
	} {
		if _, err := read(t, config, Query{}); (err == nil) != (says == "") || !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	if n := elsewhere.queries.Load(); n > 0 {
		t.Errorf("the other host got %d requests", n)
	}
}

func TestMistakesInTheSettings(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for config, want := range map[Config]error{
		{Address: "prometheus:9090"}:                                 ErrAddress,
		{Address: "monitoring/prometheus"}:                           ErrAddress,
		{Address: "monitoring/prometheus:9090", Token: "t"}:          ErrProxyCredentials,
		{Address: address, Selector: "cluster=prod"}:                 ErrSelector,
		{Address: address, Selector: `a="b"} or up{c="d"`}:           ErrSelector,
		{Address: address, Selector: `{cluster="prod", env=~'a|b'}`}: nil,
	} {
		if _, err := New(config, nil); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", config, err, want)
		}
	}
}

func TestStepsFollowEachOther(t *testing.T) {
	for _, window := range []time.Duration{time.Minute, time.Hour, 25 * time.Hour, 30 * 24 * time.Hour, 500 * 24 * time.Hour} {
		period := snapshot.Period{From: lastHours.To.Add(-window), To: lastHours.To}
		ranges := stepsOver(period)
		for i, r := range ranges[1:] {
			if !r.Start.Add(-r.Step).Equal(ranges[i].End) {
				t.Errorf("in %s, %v does not follow %v", window, r, ranges[i])
			}
		}
		if ranges[0].Start.After(period.From) || ranges[len(ranges)-1].End.Before(period.To) {
			t.Errorf("%v do not span %v", ranges, period)
		}
	}
}

func TestEveryResourceIsReadAWeekAtATime(t *testing.T) {
	var tooLong atomic.Int32
	whole := &store{servers: oneServer()}
	client, err := New(Config{Address: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, _ := strconv.ParseFloat(r.FormValue("start"), 64)
		end, _ := strconv.ParseFloat(r.FormValue("end"), 64)
		if strings.Contains(r.FormValue("query"), `resource!=""`) && end-start > (7*24*time.Hour).Seconds() {
			tooLong.Add(1)
		}
		whole.ServeHTTP(w, r)
	}))}, nil)
	if err != nil {
		t.Fatal(err)
	}
	month := snapshot.Period{From: lastHours.To.Add(-30 * 24 * time.Hour), To: lastHours.To}
	counts, err := client.Read(t.Context(), Query{Period: month})
	if err != nil || tooLong.Load() > 0 {
		t.Fatalf("%d queries span over a week (%v)", tooLong.Load(), err)
	}
	if len(counts.Processes) != 1 || counts.Processes[0].Since.After(month.From) {
		t.Errorf("the weeks do not join into one process since %s: %v", month.From, counts.Processes)
	}
}
