package readiness

import (
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

const byChart = "the chart that brings the new CRDs replaces it"

// chart is what comes with the new CRDs, and so needs no fix of its own.
type chart struct {
	objects map[chartObject]bool
	// managers are the names, in lower case, under which its programs write.
	managers map[string]bool
}

type chartObject struct {
	kind string
	snapshot.ObjectName
}

func newChart(manifests []snapshot.Manifest, clients []*diff.Client) chart {
	c := chart{objects: map[chartObject]bool{}, managers: map[string]bool{}}
	for _, manifest := range manifests {
		c.objects[chartObject{manifest.Kind, manifest.ObjectName}] = true
		if manifest.Kind == "ServiceAccount" { // with no audit log, this name is all there is to go by
			c.addManager(manifest.Name)
		}
	}
	for _, client := range clients {
		if c.replacesUser(client.User) {
			c.addManager(client.Agent)
		}
	}
	return c
}

func (c chart) addManager(name string) {
	if !isGeneralTool(name) {
		c.managers[strings.ToLower(name)] = true
	}
}

// holds lets a manifest with no namespace stand for any, as charts often leave it to Helm.
func (c chart) holds(kind string, name snapshot.ObjectName) bool {
	return c.objects[chartObject{kind, name}] || c.objects[chartObject{kind, snapshot.ObjectName{Name: name.Name}}]
}

func (c chart) replacesUser(user string) bool {
	account, ok := serviceAccount(user)
	return ok && c.holds("ServiceAccount", account)
}

func (c chart) replacesManager(manager string) bool { return c.managers[strings.ToLower(manager)] }

func serviceAccount(user string) (account snapshot.ObjectName, ok bool) {
	if user, ok = strings.CutPrefix(user, "system:serviceaccount:"); ok {
		account.Namespace, account.Name, ok = strings.Cut(user, ":")
	}
	return account, ok
}
