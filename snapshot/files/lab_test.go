//go:build lab

package files

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/snapshot"
)

func TestCRDsInFilesEqualWhatAServerReturns(t *testing.T) {
	public, err := filepath.Glob(filepath.Join(os.Getenv("RECORDER_LAB"), "crds", "*.yaml"))
	if err != nil || len(public) == 0 {
		t.Fatalf("RECORDER_LAB holds no CRDs: %v", err)
	}
	for release, paths := range map[string][]string{
		"1.21.2": {"testdata/gadgets-v1beta1.yaml"},
		"1.31.4": append(public, "testdata/widgets.yaml"),
	} {
		t.Run(release, func(t *testing.T) {
			client := startServer(t, release)
			for _, path := range paths {
				compareWithServer(t, client, path)
			}
		})
	}
}

func startServer(t *testing.T, release string) rest.Interface {
	dir, script := filepath.Join(t.TempDir(), "cluster"), filepath.Join(os.Getenv("RECORDER_LAB"), "lab", "cluster")
	t.Cleanup(func() { _ = exec.Command(script, "down", dir).Run() })
	if out, err := exec.Command(script, "up", dir, release).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "admin.kubeconfig"))
	if err != nil {
		t.Fatal(err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	scheme := runtime.NewScheme()
	config.APIPath, config.GroupVersion = "/apis", &v1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err := errors.Join(err, v1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	return client
}

func compareWithServer(t *testing.T, client rest.Interface, path string) {
	observation, err := Observe(t.Context(), []string{path}, nil)
	text, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	served := snapshot.NewSurface()
	for decoder := kyaml.NewYAMLToJSONDecoder(strings.NewReader(string(text))); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if object.GetKind() != crdKind {
			continue
		}
		body, _ := object.MarshalJSON()
		create := client.Post().AbsPath("apis", object.GetAPIVersion(), "customresourcedefinitions").SetHeader("Content-Type",
			runtime.ContentTypeJSON).Body(body)
		// Releases share names, so the answer of a dry run stands in, except where the version asked for differs.
		answer := create
		if strings.HasSuffix(object.GetAPIVersion(), "/v1") {
			create.Param("dryRun", "All")
		} else if _, err := create.DoRaw(t.Context()); err != nil {
			t.Fatal(err)
		} else {
			answer = client.Get().Resource("customresourcedefinitions").Name(object.GetName())
		}
		var crd v1.CustomResourceDefinition
		if err := answer.SetHeader("Accept", runtime.ContentTypeProtobuf).Do(t.Context()).Into(&crd); err != nil {
			t.Fatalf("%s in %s: %v", object.GetName(), path, err)
		}
		resource, err := snapshot.FromCRD(&crd, snapshot.Schemas{})
		if err != nil {
			t.Fatal(err)
		}
		served.Install(resource)
	}
	if diff := cmp.Diff(served, observation.Surface, sameDefinition); diff != "" {
		t.Errorf("%s (-server +file):\n%s", path, diff)
	}
}
