package readiness

import (
	"encoding/json"
	"fmt"

	"recorder/snapshot"
)

// FieldManager is the name under which mechanical steps write.
const FieldManager = "recorder-plan"

// SettleSeconds is how long to wait for every API server to take up a new storage version.
// The API server itself allows as long for a new CRD.
const SettleSeconds = 5

// StorageSwitch makes another version a CRD's storage version.
type StorageSwitch struct {
	CRD Scanned
	To  string
}

// Command implements Action.
func (s StorageSwitch) Command() string {
	return fmt.Sprintf("%s && %s && sleep %d", s.Switch(), s.Disown(), SettleSeconds)
}

// Switch is the command that changes the CRD.
func (s StorageSwitch) Switch() string {
	return s.patchFrom(`{{range $i, $v := .spec.versions}}` +
		`,{"op":"replace","path":"/spec/versions/{{$i}}/storage","value":{{eq $v.name ` + fmt.Sprintf("%q", s.To) + `}}}{{end}}`)
}

// Disown is the command that gives up the list of versions again. While a manager owns
// that, a server-side apply of the next CRD fails with a conflict, and so does Helm 4.
func (s StorageSwitch) Disown() string {
	return s.patchFrom(`{{range $i, $e := .metadata.managedFields}}{{if eq $e.manager "` + FieldManager + `"}}{{if not $e.subresource}}` +
		`,{"op":"remove","path":"/metadata/managedFields/{{$i}}"}{{end}}{{end}}{{end}}`)
}

// patchFrom has kubectl write a patch from the CRD as it is. The patch fails if the CRD has changed in between.
func (s StorageSwitch) patchFrom(operations string) string {
	const unchanged = `{"op":"test","path":"/metadata/resourceVersion","value":"{{.metadata.resourceVersion}}"}`
	read := kubectl("get", crds, s.CRD.ObjectName, "-o", "go-template=["+unchanged+operations+"]")
	return kubectl("patch", crds, s.CRD.ObjectName, "--field-manager="+FieldManager, "--type=json", "-p") + ` "$(` + read + `)"`
}

// StorageMigration writes every object of a CRD once, and then records that etcd holds them in one version.
type StorageMigration struct {
	CRD Scanned
	// API is where the objects are written, and Storage the version that they are then stored in.
	API     snapshot.API
	Storage string
	// Objects are those of the scan, and Kind is theirs.
	Kind    string
	Objects []snapshot.Object
	// RestsOnContents is set if the versions differ, so that only the objects' contents showed that no value is lost.
	RestsOnContents bool
}

// StoredVersions is the JSON of status.storedVersions afterwards.
func (m StorageMigration) StoredVersions() string {
	text, _ := json.Marshal([]string{m.Storage}) // strings always encode
	return string(text)
}

// Command implements Action. It records nothing unless the list and every write succeeded.
func (m StorageMigration) Command() string {
	status := `{"status":{"storedVersions":` + m.StoredVersions() + `}}`
	record := kubectl("patch", crds, m.CRD.ObjectName, "--subresource=status", "--type=merge", "-p", status)
	list := command("kubectl", "get", Address(m.API), "-A", "-o", "json")
	write := command("kubectl", "patch", "-f", "-", "--type=merge", "-p", "{}") // it takes no empty list
	return fmt.Sprintf(`objects="$(%s)" && case $objects in *'"uid"'*) printf %%s "$objects" | %s;; esac && %s`, list, write, record)
}

// ifEmpty runs a command only if a resource can be listed, and has no objects.
func ifEmpty(api snapshot.API, then string) string {
	return `objects="$(` + command("kubectl", "get", Address(api), "-A", "-o", "name") + `)" && test -z "$objects" && ` + then
}
