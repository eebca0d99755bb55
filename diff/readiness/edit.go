package readiness

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Scanned is an object as the scan saw it, and the API at which to write it.
type Scanned struct {
	*snapshot.Object
	API  snapshot.API
	Kind string
}

// Address names a resource to kubectl. A custom one has its version spelled out, since
// the one that kubectl prefers may be about to go, or may lack fields.
func Address(api snapshot.API) string {
	if lifecycle.HasGroup(api.Group) {
		return api.ResourceID().String()
	}
	return api.Resource + "." + api.Version + "." + api.Group
}

// Patch is what kubectl patch takes.
type Patch struct{ Type, Text string }

// Move leads from one version to another.
type Move struct{ From, To snapshot.GroupVersion }

// Edit changes the apiVersions in one object's metadata.
type Edit struct {
	Scanned
	// Entries moves managedFields entries, and keeps who owns what. The first move from a version counts.
	Entries []Move
	// Owners moves the owner references of a type to another version.
	Owners map[snapshot.Type]snapshot.GroupVersion
	// ForgetsApplied removes kubectl's last-applied annotation.
	ForgetsApplied bool
}

// With joins two edits of one object. Made one after the other, the first could shift the lists that the second counts on.
func (e Edit) With(other Edit) Edit {
	joined := Edit{
		Scanned:        e.Scanned,
		Entries:        slices.Concat(e.Entries, other.Entries),
		Owners:         map[snapshot.Type]snapshot.GroupVersion{},
		ForgetsApplied: e.ForgetsApplied || other.ForgetsApplied,
	}
	maps.Copy(joined.Owners, other.Owners)
	maps.Copy(joined.Owners, e.Owners)
	return joined
}

// Command implements Action.
func (e Edit) Command() string {
	words := []string{"kubectl", "patch", Address(e.API) + "/" + e.Name}
	if e.Namespace != "" {
		words = append(words, "-n", e.Namespace)
	}
	patch := e.Patch()
	return command(append(words, "--type="+patch.Type, "-p", patch.Text)...)
}

// Patch is a JSON patch. Its paths hold list indexes, so it first tests what is
// there, and fails whole on an object whose lists have changed since the scan.
func (e Edit) Patch() Patch {
	operations := e.entryOperations()
	for i, owner := range e.Object.Owners {
		if to, moves := e.Owners[owner.Type]; moves {
			path := fmt.Sprintf("/metadata/ownerReferences/%d", i)
			operations = append(operations,
				patchOperation{"test", path + "/kind", owner.Kind},
				patchOperation{"test", path + "/apiVersion", owner.APIVersion.String()},
				patchOperation{"replace", path + "/apiVersion", to.String()})
		}
	}
	if e.ForgetsApplied {
		path := "/metadata/annotations/" + strings.ReplaceAll(snapshot.LastAppliedAnnotation, "/", "~1")
		operations = append(operations, patchOperation{Op: "remove", Path: path})
	}
	text, _ := json.Marshal(operations) // strings always encode
	return Patch{"json", string(text)}
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

// entryOperations drops an entry that would stand twice, and keeps the newest.
func (e Edit) entryOperations() []patchOperation {
	places := map[snapshot.Write]int{}
	for i, write := range e.Writes {
		places[entryAt(write, write.APIVersion)] = i
	}
	var tests, changes []patchOperation
	for i, write := range slices.Backward(e.Writes) {
		move := slices.IndexFunc(e.Entries, func(move Move) bool { return move.From == write.APIVersion })
		if move < 0 {
			continue
		}
		to := e.Entries[move].To
		if twin, taken := places[entryAt(write, to)]; taken {
			tests = slices.Concat(tests, e.entryTests(i), e.entryTests(twin))
			changes = append(changes, patchOperation{Op: "remove", Path: entryPath(i)})
		} else {
			places[entryAt(write, to)] = i
			tests = append(tests, e.entryTests(i)[0]) // whose entry it is makes no difference
			changes = append(changes, patchOperation{"replace", entryPath(i) + "/apiVersion", to.String()})
		}
	}
	return append(tests, changes...)
}

func (e Edit) entryTests(i int) []patchOperation {
	tests := []patchOperation{{"test", entryPath(i) + "/apiVersion", e.Writes[i].APIVersion.String()}}
	if manager := e.Writes[i].Manager; manager != "" {
		tests = append(tests, patchOperation{"test", entryPath(i) + "/manager", manager})
	}
	return tests
}

func entryPath(i int) string { return fmt.Sprintf("/metadata/managedFields/%d", i) }

// entryAt is what tells one managedFields entry from another.
func entryAt(write snapshot.Write, version snapshot.GroupVersion) snapshot.Write {
	return snapshot.Write{Manager: write.Manager, Applied: write.Applied, Subresource: write.Subresource, APIVersion: version}
}

// Mark gives a CRD the marks that Helm reads.
type Mark struct {
	Scanned
	Marks snapshot.HelmMarks
}

// metadata is what the marks consist of.
type metadata struct {
	Annotations map[string]string `json:"annotations"`
	Labels      map[string]string `json:"labels,omitempty"`
}

func (m Mark) metadata() metadata {
	set := metadata{Annotations: map[string]string{}}
	if m.Marks.Kept {
		set.Annotations[snapshot.ResourcePolicyAnnotation] = "keep"
	}
	if owner := m.Marks.Owner; owner.Name != "" {
		set.Annotations[snapshot.ReleaseNameAnnotation], set.Annotations[snapshot.ReleaseNamespaceAnnotation] = owner.Name, owner.Namespace
		set.Labels = map[string]string{snapshot.ManagedByLabel: "Helm"}
	}
	return set
}

// Command implements Action.
func (m Mark) Command() string {
	set := func(verb string, values map[string]string) string {
		arguments := []string{"--overwrite"}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			arguments = append(arguments, key+"="+values[key])
		}
		return kubectl(verb, crds, m.ObjectName, arguments...)
	}
	marks := m.metadata()
	if len(marks.Labels) == 0 {
		return set("annotate", marks.Annotations)
	}
	return set("annotate", marks.Annotations) + " && " + set("label", marks.Labels)
}

// Patch is a merge patch.
func (m Mark) Patch() Patch {
	text, _ := json.Marshal(map[string]metadata{"metadata": m.metadata()}) // strings always encode
	return Patch{"merge", string(text)}
}

// onCRD makes a step of an action on a CRD. If the scan did not see the CRD, nothing could tell whether it
// has changed since, so the step is left to a person.
func onCRD[A Action](objects objectIndex, id snapshot.ResourceID, do string, action func(crd Scanned) A) Step {
	crd, seen := objects.findCRD(id)
	crd.Name = id.String()
	step := mechanical("", do, action(Scanned{Object: &crd, API: crds.At("v1"), Kind: "CustomResourceDefinition"}))
	if !seen {
		step.Action = nil
	}
	return step
}

func markStep(objects objectIndex, id snapshot.ResourceID, do string, marks snapshot.HelmMarks) Step {
	return onCRD(objects, id, do, func(crd Scanned) Mark { return Mark{crd, marks} })
}
