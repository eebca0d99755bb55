package manifests

import (
	"reflect"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

// MendOrExclude is the remedy for files that could not be read.
const MendOrExclude snapshot.Remedy = "mend-or-exclude"

// addObjects keeps each manifest once, though several overlays may build it alike.
func (r *Result) addObjects(objects []object) {
	type origin struct {
		files.Place
		snapshot.ObjectName
	}
	built := map[origin]*snapshot.Manifest{}
	r.Manifests = make([]snapshot.Manifest, 0, len(objects))
	for _, o := range objects {
		if o.repeats {
			key := origin{files.Place{File: o.manifest.File, Line: o.manifest.Line}, o.manifest.ObjectName}
			if reflect.DeepEqual(built[key], o.manifest) {
				continue
			}
			built[key] = o.manifest
		}
		if o.unused {
			r.Unused = append(r.Unused, *o.manifest)
		} else {
			r.Manifests = append(r.Manifests, *o.manifest)
		}
	}
}
