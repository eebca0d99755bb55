package readiness

import (
	"cmp"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

const byChart = "the chart that brings the new CRDs replaces it"

// chart is what comes with the new CRDs, and so needs no fix of its own.
type chart struct {
	objects map[chartObject]bool
	// accounts are its service accounts whose namespace is known.
	accounts map[snapshot.ObjectName]bool
	// programs are the names under which it writes, without those that identify nobody.
	programs map[string]bool
}

type chartObject struct {
	kind string
	snapshot.ObjectName
}

const accountKind = "ServiceAccount"

func newChart(manifests []snapshot.Manifest, upgrades chartUpgrades, releases []snapshot.HelmRelease, clients []*diff.Client) chart {
	c := chart{objects: map[chartObject]bool{}, accounts: map[snapshot.ObjectName]bool{}, programs: map[string]bool{}}
	for _, manifest := range manifests {
		c.objects[chartObject{manifest.Kind, manifest.ObjectName}] = true
		if manifest.Kind != accountKind {
			continue
		}
		c.addProgram(manifest.Name) // with no audit log, this name is all there is to go by
		account := manifest.ObjectName
		switch account.Namespace {
		case "":
			account.Namespace = namespaceOf(account.Name, upgrades, releases, clients)
		case "default":
			// That is what `helm template` writes when it is not told the release's namespace.
			account.Namespace = cmp.Or(theOnly(upgrades.namespacesOf(account.Name)), account.Namespace)
		}
		c.accounts[account] = account.Namespace != ""
	}
	for _, client := range clients {
		if c.replacesUser(client.User) {
			c.addProgram(client.Agent)
		}
	}
	return c
}

// namespaceOf places an account whose manifest leaves the namespace to Helm: it is that of the chart's
// release, or else that of the only account of that name. It is empty if there are several.
func namespaceOf(account string, upgrades chartUpgrades, releases []snapshot.HelmRelease, clients []*diff.Client) string {
	var all []string
	for i := range releases {
		all = append(all, namespacesIn(&releases[i], account)...)
	}
	for _, client := range clients {
		if other, ok := serviceAccount(client.User); ok && other.Name == account {
			all = append(all, other.Namespace)
		}
	}
	return cmp.Or(theOnly(upgrades.namespacesOf(account)), theOnly(all))
}

// namespacesOf lists where the upgraded releases have an account of that name today.
func (us chartUpgrades) namespacesOf(account string) []string {
	var namespaces []string
	for _, upgrade := range us.all {
		namespaces = append(namespaces, namespacesIn(upgrade.release, account)...)
	}
	return namespaces
}

func namespacesIn(release *snapshot.HelmRelease, account string) []string {
	var namespaces []string
	for _, manifest := range release.Manifests {
		if manifest.Kind == accountKind && manifest.Name == account {
			namespaces = append(namespaces, cmp.Or(manifest.Namespace, release.Namespace))
		}
	}
	return namespaces
}

// theOnly is the name that a list holds any number of times, or is empty if it holds another too.
func theOnly(names []string) string {
	only := ""
	for _, name := range names {
		if only != "" && name != only {
			return ""
		}
		only = name
	}
	return only
}

func (c chart) addProgram(name string) {
	if !diff.IsGeneralTool(name) && !diff.IsStockName(name) {
		c.programs[diff.Program(name)] = true
	}
}

// holds lets a manifest with no namespace stand for any, as charts often leave it to Helm.
func (c chart) holds(kind string, name snapshot.ObjectName) bool {
	return c.objects[chartObject{kind, name}] || c.objects[chartObject{kind, snapshot.ObjectName{Name: name.Name}}]
}

func (c chart) replacesUser(user string) bool {
	account, ok := serviceAccount(user)
	return ok && c.accounts[account]
}

// mayReplaceUser reports whether the chart has an account of the user's name, in a namespace that is not known.
func (c chart) mayReplaceUser(user string) bool {
	account, ok := serviceAccount(user)
	_, unplaced := c.accounts[snapshot.ObjectName{Name: account.Name}]
	return ok && unplaced
}

func serviceAccount(user string) (snapshot.ObjectName, bool) {
	rest, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	namespace, name, whole := strings.Cut(rest, ":")
	return snapshot.ObjectName{Namespace: namespace, Name: name}, isAccount && whole
}
