package audit

import (
	"bytes"
	"cmp"

	json "github.com/goccy/go-json"

	"recorder/snapshot/usage/audit/frame"
)

// aksRecord is a diagnostic record, or a row of Log Analytics. A key matches in any letter
// case unless one is spelled just so, which gives a row's AuditId, Stage, Verb and UserAgent to the event.
type aksRecord struct {
	Category      string `json:"category"`
	Table         string `json:"Type"`
	ResourceID    string `json:"resourceId"`
	RowResourceID string `json:"_ResourceId"`

	Properties json.RawMessage `json:"properties"`
	Time       string          `json:"time"`

	// The AzureDiagnostics table keeps the event as text.
	LogText       string `json:"log_s"`
	TimeGenerated string `json:"TimeGenerated"`

	// The AKSAudit table has a column for each member.
	RequestReceivedTime string          `json:"RequestReceivedTime"`
	StageReceivedTime   string          `json:"StageReceivedTime"`
	UserColumn          json.RawMessage `json:"User"`
	ObjectColumn        json.RawMessage `json:"ObjectRef"`
	StatusColumn        json.RawMessage `json:"ResponseStatus"`
	AnnotationsColumn   json.RawMessage `json:"Annotations"`
}

func (r *aksRecord) aksCluster() string { return cmp.Or(r.RowResourceID, r.ResourceID) }

func (r *aksRecord) isAdminLog() bool {
	return r.Category == "kube-audit-admin" || r.Table == "AKSAuditAdmin"
}

func (r *aksRecord) origin(shape shapes) origin {
	return origin{shape: shape, cluster: r.aksCluster(), writeLog: r.isAdminLog(), logged: cmp.Or(r.Time, r.TimeGenerated)}
}

func (d *decoder) addAKS(r *aksRecord) {
	var properties struct {
		Log string `json:"log"`
	}
	if !readColumn(r.Properties, &properties) {
		d.faults = append(d.faults, frame.NotJSON)
		return
	}
	d.addWrapped(properties.Log, r.origin(aksRecordShape))
	d.addWrapped(r.LogText, r.origin(aksRowShape))
}

func (d *decoder) addAKSRow(r *aksRecord, e *event) {
	e.Received, e.Staged = r.RequestReceivedTime, r.StageReceivedTime
	sound := readColumn(r.UserColumn, &e.User) && readColumn(r.ObjectColumn, &e.Object) &&
		readColumn(r.StatusColumn, &e.Status) && readColumn(r.AnnotationsColumn, &e.Annotations)
	if !sound {
		d.faults = append(d.faults, frame.NotJSON)
		return
	}
	d.add(e, r.origin(aksRowShape))
}

// readColumn reads an object that Azure's tools render either as itself or as a string.
// They spell a missing one "" or "None".
func readColumn[T any](column []byte, into *T) (sound bool) {
	if bytes.HasPrefix(column, []byte(`"{`)) {
		var text string
		unmarshal(column, &text)
		column = []byte(text)
	}
	return !bytes.HasPrefix(column, []byte("{")) || unmarshal(column, into)
}
