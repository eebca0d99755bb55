package audit

import (
	"cmp"
	"path"
	"strings"

	json "github.com/goccy/go-json"
)

// eksRecord is an event in CloudWatch's wrapping, or a Firehose delivery of several.
type eksRecord struct {
	Message  string `json:"message"`
	LogGroup string `json:"logGroup"`

	InsightsMessage string `json:"@message"`
	InsightsLog     string `json:"@log"`
	InsightsTime    string `json:"@timestamp"`

	Owner string `json:"owner"`
	// LogEvents are few and read whole, because their log group may follow them.
	LogEvents []struct {
		Message   string          `json:"message"`
		Timestamp json.RawMessage `json:"timestamp"`
	} `json:"logEvents"`
}

func (r *eksRecord) eksCluster() string { return cmp.Or(r.LogGroup, r.InsightsLog) }

func (d *decoder) addEKS(r *eksRecord, timestamp json.RawMessage) {
	if r.Message != "" {
		d.addWrapped(r.Message, origin{shape: cloudWatchShape, cluster: r.eksCluster(), logged: timeText(timestamp)})
	}
	if r.InsightsMessage != "" {
		logged := strings.Replace(r.InsightsTime, " ", "T", 1) + "Z"
		d.addWrapped(r.InsightsMessage, origin{shape: cloudWatchShape, cluster: r.eksCluster(), logged: logged})
	}
	cluster := path.Join(r.Owner, r.LogGroup)
	for _, entry := range r.LogEvents {
		d.addWrapped(entry.Message, origin{shape: firehoseShape, cluster: cluster, logged: timeText(entry.Timestamp)})
	}
}
