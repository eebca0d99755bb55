package metrics

import (
	"encoding/json"
	"testing"
	"time"

	"recorder/snapshot"
)

func TestCallsBeyondTheTopUsersAreUnnamed(t *testing.T) {
	const text = `{"metadata": {"name": "cronjobs.v1beta1.batch"}, "status": {"last24h": [{"requestCount": 9, "byNode": [
		{"requestCount": 9, "byUser": [{"username": "ci", "requestCount": 7, "byVerb": [{"verb": "list", "requestCount": 7}]}]}]}]}}`
	var count requestCount
	if err := json.Unmarshal([]byte(text), &count); err != nil {
		t.Fatal(err)
	}
	calls := count.calls(time.Date(2030, 1, 2, 1, 30, 0, 0, time.UTC))
	if len(calls) != 2 || calls[0].Build != snapshot.UnnamedClients || calls[0].Requests != 2 || calls[1].Requests != 7 {
		t.Errorf("got %+v", calls)
	}
}
