package readiness

import (
	"encoding/json"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"recorder/snapshot"
)

// change is the step that moves something to the replacement, or says that there is none.
func (f *Finding) change(what, then string) Step {
	switch {
	case f.Replacement == "" && f.Severity != Blocker:
		return Step{Do: "Nothing for now: the target serves no newer version of it."}
	case f.Replacement == "":
		return Step{Do: fmt.Sprintf("No version replaces it: drop it from %s before the upgrade.", what)}
	case f.ReplacementPending:
		const when = "during the upgrade, not before: today's cluster does not serve it yet"
		return Step{Do: fmt.Sprintf("Change %s to %s %s.", what, f.Replacement, when)}
	}
	return Step{Do: fmt.Sprintf("Change %s to %s%s.", what, f.Replacement, then)}
}

// canActNow reports whether there is a replacement that today's cluster serves.
func (f *Finding) canActNow() bool { return f.Replacement != "" && !f.ReplacementPending }

// changeAtSource is change for something that a deployer would put back if it were edited in the cluster.
func (f *Finding) changeAtSource(managedBy snapshot.ManagedBy, otherwise Step) Step {
	switch managedBy.Deployer {
	case "":
		return otherwise
	case snapshot.Helm, snapshot.FluxHelmRelease:
		return f.change("the chart of "+managedBy.String(), ", and upgrade the release")
	}
	return f.change("the source of "+managedBy.String(), ", and let it sync")
}

// command quotes each argument, so that a name from a cluster stays one word of text.
func command(arguments ...string) string { return shellescape.QuoteCommand(arguments) }

// kubectl builds a command on one object. Joined to its resource, no name can pass for a flag.
func kubectl(verb string, id snapshot.ResourceID, name snapshot.ObjectName, arguments ...string) string {
	words := []string{"kubectl", verb, id.String() + "/" + name.Name}
	if name.Namespace != "" {
		words = append(words, "-n", name.Namespace)
	}
	return command(append(words, arguments...)...)
}

// patch is a JSON patch. Its paths hold list indexes, so each edit first tests what
// is there, and a patch on an object that has changed since the scan fails whole.
type patch []patchOperation

type patchOperation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func (p patch) with(op, path, value string) patch {
	text, _ := json.Marshal(value) // a string always encodes
	return append(p, patchOperation{op, path, text})
}

func (p patch) without(path string) patch { return append(p, patchOperation{Op: "remove", Path: path}) }

func (p patch) on(object liveObject) string {
	text, _ := json.Marshal(p) // so do its operations
	return kubectl("patch", object.resource, object.ObjectName, "--type=json", "-p", string(text))
}

// rewriteEntries moves an object's managedFields from one version to another, and
// keeps who owns what. An entry that would then stand twice is dropped.
func rewriteEntries(object liveObject, from snapshot.GroupVersion, to string) patch {
	var edits patch
	for i, write := range slices.Backward(object.Writes) {
		if write.APIVersion != from {
			continue
		}
		entry := fmt.Sprintf("/metadata/managedFields/%d", i)
		edits = edits.with("test", entry+"/apiVersion", from.String())
		if slices.ContainsFunc(object.Writes, func(other snapshot.Write) bool {
			return other.APIVersion.String() == to && other.Manager == write.Manager &&
				other.Applied == write.Applied && other.Subresource == write.Subresource
		}) {
			edits = edits.without(entry)
		} else {
			edits = edits.with("replace", entry+"/apiVersion", to)
		}
	}
	return edits
}
