package rendering

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"recorder/snapshot/files"
)

// buildJob is one root to build. All of its paths are resolved.
type buildJob struct {
	Folder string
	// Resources are the files of manifests that it includes.
	Resources []string
	// Pruned holds what to read in the place of the kustomizations that have gaps.
	Pruned map[string][]byte
}

type built struct {
	Objects []builtObject
	// Read are the files that went into the build.
	Read []string
}

// builtObject has no File if it was generated.
type builtObject struct {
	JSON []byte
	File string
	Line int
}

// builder runs kustomize in a worker.
type builder struct {
	// marked holds files of manifests with their places marked, since overlays share their bases.
	marked      map[string][]byte
	markedBytes int
	usualSchema string
}

const maxMarkedBytes = 32 << 20

func newBuilder() *builder {
	return &builder{marked: map[string][]byte{}, usualSchema: openapi.GetSchemaVersion()}
}

func (b *builder) build(j *buildJob, within repository) answer {
	// Kustomize keeps a build's own schema in a global, where the next would find it.
	if openapi.GetSchemaVersion() != b.usualSchema {
		openapi.ResetOpenAPI()
	}
	if b.markedBytes > maxMarkedBytes {
		b.marked, b.markedBytes = map[string][]byte{}, 0
	}
	disk := &confinedDisk{FileSystem: filesys.MakeFsOnDisk(), builder: b, within: within, pruned: j.Pruned, resources: map[string]bool{}}
	for _, path := range j.Resources {
		disk.resources[path] = true
	}
	options := krusty.MakeDefaultOptions() // with plugins and helm off
	// Flux lets a kustomization name files above its folder. The disk sets the bounds.
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(disk, j.Folder)
	if err != nil {
		return answer{Fault: &fault{Reason: whyUnbuilt(err)}}
	}
	return answerOf(resources, disk.read)
}

func answerOf(resources resmap.ResMap, read []string) answer {
	result, size := built{Read: read}, 0
	for _, resource := range resources.Resources() {
		var object builtObject
		object.File, object.Line = takeMark(&resource.RNode)
		fields, err := resource.Map()
		if err == nil {
			object.JSON, err = json.Marshal(fields)
		}
		size += len(object.JSON)
		switch {
		case err != nil:
			return answer{Fault: &fault{Reason: whyUnbuilt(err)}}
		case size > maxOutput:
			return answer{Fault: &fault{Reason: tooMuchOutput}}
		}
		result.Objects = append(result.Objects, object)
	}
	return answer{Build: &result}
}

// buildFailures word the usual errors of kustomize, whose own text may quote a whole patch or generator.
var buildFailures = []struct{ sign, cause string }{
	{errRemote.Error(), "it names a remote file, which is not fetched"},
	{errOutside.Error(), "it names a file outside the repository"},
	{"external plugins disabled", "it needs a plugin, which is not run"},
	{"must specify --enable-helm", "it needs the helm program, which is not run"},
	{"already registered id", "it holds an object twice"},
	{"no matches for Id", "a patch matches no object"},
	{"no resource matches", "a patch matches no object"},
	{"cannot merge or replace", "a generator has no object to merge with"},
	{"cycle detected", "it is part of a cycle"},
	{"multiple kustomization files", "a folder has two kustomizations"},
	{"MalformedYAMLError", "a file is not valid YAML"},
	{"already defined", "a map has a key twice"},
	{"no such file", "a file is missing"},
}

func whyUnbuilt(err error) string {
	const try = "run kustomize build on its folder to see more"
	for _, failure := range buildFailures {
		if strings.Contains(err.Error(), failure.sign) {
			return fmt.Sprintf("cannot be built, as %s; %s", failure.cause, try)
		}
	}
	return "cannot be built; " + try
}

// confinedDisk gives kustomize the repository's regular files, and no others. A build reads through ReadFile alone.
type confinedDisk struct {
	filesys.FileSystem
	*builder
	within    repository
	pruned    map[string][]byte
	resources map[string]bool
	read      []string
}

var errOutside = errors.New("outside the repository")

func (d *confinedDisk) ReadFile(path string) ([]byte, error) {
	path = files.RealPath(path)
	switch {
	case !d.within.holds(path):
		return nil, errOutside
	case !isFile(path):
		return nil, errors.New("not a file")
	}
	d.read = append(d.read, path)
	if text, ok := d.pruned[path]; ok {
		return text, nil
	}
	if !d.resources[path] {
		return d.FileSystem.ReadFile(path)
	}
	if text, ok := d.marked[path]; ok {
		return text, nil
	}
	text, err := files.ReadFile(path)
	if err == nil {
		text = markPlaces(path, text)
		d.marked[path] = text
		d.markedBytes += len(text)
	}
	return text, err
}
