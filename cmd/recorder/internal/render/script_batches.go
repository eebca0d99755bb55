package render

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// scriptWork is the actions of a stage, in the form in which a script takes them.
type scriptWork struct {
	marks, edits []*batch
	migrations   []readiness.StorageMigration
	// switches are by the name of the CRD.
	switches map[string]*readiness.StorageSwitch
}

// batch is the objects that take the same patch.
type batch struct {
	batchKey
	objects []readiness.Scanned
}

type batchKey struct {
	what  string
	api   snapshot.API
	patch readiness.Patch
	// old lists the parts of a state that the patch does away with. An object with none of them is done.
	old string
}

// batches keeps them in the order of their first objects.
type batches struct {
	all   []*batch
	byKey map[batchKey]*batch
}

func (b *batches) add(key batchKey, object readiness.Scanned) {
	if b.byKey[key] == nil {
		b.byKey[key] = &batch{batchKey: key}
		b.all = append(b.all, b.byKey[key])
	}
	b.byKey[key].objects = append(b.byKey[key].objects, object)
}

func gather(steps []plan.Step) scriptWork {
	work := scriptWork{switches: map[string]*readiness.StorageSwitch{}}
	marks := batches{byKey: map[batchKey]*batch{}}
	var edits []readiness.Edit
	edited := map[*snapshot.Object]int{}
	for _, step := range steps {
		for _, action := range step.Actions {
			switch action := action.(type) {
			case readiness.Mark:
				marks.add(batchKey{what: "Helm's marks", api: action.API, patch: action.Patch()}, action.Scanned)
			case readiness.StorageSwitch:
				work.switches[action.CRD.Name] = &action
			case readiness.StorageMigration:
				if !slices.ContainsFunc(work.migrations, func(m readiness.StorageMigration) bool { return m.CRD.Name == action.CRD.Name }) {
					work.migrations = append(work.migrations, action)
				}
			case readiness.Edit:
				if i, again := edited[action.Object]; again {
					edits[i] = edits[i].With(action)
				} else {
					edited[action.Object], edits = len(edits), append(edits, action)
				}
			}
		}
	}
	alike := batches{byKey: map[batchKey]*batch{}}
	for _, edit := range edits {
		alike.add(keyOf(edit), edit.Scanned)
	}
	work.marks, work.edits = marks.all, alike.all
	return work
}

func keyOf(edit readiness.Edit) batchKey {
	var what, old []string
	for _, move := range edit.Entries {
		what, old = append(what, "managedFields"), append(old, entryPart(move.From))
	}
	for owner := range edit.Owners {
		what, old = append(what, "ownerReferences"), append(old, ownerPart(owner))
	}
	slices.Sort(what)
	slices.Sort(old)
	return batchKey{strings.Join(slices.Compact(what), " and "), edit.API, edit.Patch(), strings.Join(slices.Compact(old), " ")}
}

// rowOf describes an object as script.sh does: its key and its state must be those that the templates there give.
func rowOf(object readiness.Scanned) string {
	apiVersion := object.API.GroupVersion()
	key := strings.Join([]string{apiVersion.String(), object.Kind, object.Namespace, url.QueryEscape(object.Name)}, "/")
	manifest, _ := json.Marshal(struct { // strings always encode
		snapshot.Type
		Metadata snapshot.ObjectName `json:"metadata"`
	}{snapshot.Type{APIVersion: apiVersion, Kind: object.Kind}, object.ObjectName})
	name := fmt.Sprintf("%s %s", object.API.ResourceID(), object.ObjectName)
	return strings.Join([]string{Text(key), stateOf(object), Text(name), string(escapeActive(manifest))}, "\t")
}

// stateOf leaves out when status was written, which on a live cluster is all the time.
func stateOf(object readiness.Scanned) string {
	var state strings.Builder
	for _, write := range object.Writes {
		operation, when := "Update", ""
		if write.Applied {
			operation = "Apply"
		}
		if write.Subresource != "status" && !write.Time.IsZero() {
			when = write.Time.UTC().Format(time.RFC3339)
		}
		state.WriteString(entryPart(write.APIVersion))
		state.WriteString(strings.Join([]string{url.QueryEscape(write.Manager), operation, url.QueryEscape(write.Subresource), when}, ","))
	}
	for _, owner := range object.Owners {
		state.WriteString(ownerPart(owner.Type) + url.QueryEscape(owner.Name))
	}
	// The script itself changes the spec of a CRD.
	if isCRD := (snapshot.Type{APIVersion: object.API.GroupVersion(), Kind: object.Kind}).IsCRD(); !isCRD && object.Generation != 0 {
		fmt.Fprint(&state, ";g=", object.Generation)
	}
	return state.String() + ";"
}

func entryPart(version snapshot.GroupVersion) string {
	return ";m=" + url.QueryEscape(version.String()) + ","
}

func ownerPart(owner snapshot.Type) string {
	return ";o=" + url.QueryEscape(owner.APIVersion.String()) + "," + url.QueryEscape(owner.Kind) + ","
}
