package helm

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

func TestWhichRevisionHelmUpgradesFrom(t *testing.T) {
	for _, test := range []struct{ name, revisions, want string }{
		{"the deployed one, not a later failure", "11=failed 9=superseded 10=deployed", "10"},
		{"the highest deployed one, by number", "10=deployed 9=deployed", "10"},
		{"the deployed one while another is pending", "1=deployed 2=pending-upgrade", "1"},
		{"the latest if it failed and none is deployed", "1=superseded 2=failed", "2"},
		{"the latest if it is superseded and none is deployed", "1=superseded", "1"},
		{"none during a first install", "1=pending-install", ""},
		{"none once uninstalled", "1=deployed 2=uninstalled", ""},
		{"none whose label is no number", "latest=deployed", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			var revisions []revision
			for text := range strings.FieldsSeq(test.revisions) {
				number, status, _ := strings.Cut(text, "=")
				if found, ok := revisionOf(
					&metav1.ObjectMeta{Name: number, Labels: map[string]string{"name": "a", "version": number, "status": status}},
				); ok {
					revisions = append(revisions, found)
				}
			}
			var got []string
			for holder := range upgradeBases(revisions) {
				got = append(got, holder.Name)
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

const (
	secret = "hunter2"
	stored = `{"name": "a", "info": {"last_deployed": "2030-01-02T03:00:00+02:00"}, "config": {"password": "hunter2"},
		"manifest": "---\napiVersion: v1\nkind: Secret\n` +
		`metadata: {name: key, labels: {helm.toolkit.fluxcd.io/name: flux}}\nstringData: {password: hunter2}",
		"hooks": [{"events": ["pre-delete"], "manifest": "apiVersion: batch/v1\nkind: Job\nmetadata: {name: bye}"}]}`
)

func zipped(document []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(document) // a buffer takes everything
	_ = writer.Close()
	return buffer.Bytes()
}

func encoded(document []byte) []byte { return base64.StdEncoding.AppendEncode(nil, document) }

func TestAReleaseGivesTheHeadsOfItsManifests(t *testing.T) {
	head := func(apiVersion, kind, name string) snapshot.Manifest {
		return snapshot.Manifest{
			APIVersion: snapshot.ParseGroupVersion(apiVersion), Kind: kind,
			Name: name,
		}
	}
	want := snapshot.HelmRelease{
		Revision: 4, Time: time.Date(2030, 1, 2, 1, 0, 0, 0, time.UTC), HasValues: true,
		ManagedBy: snapshot.ManagedBy{Deployer: snapshot.FluxHelmRelease, ObjectName: snapshot.ObjectName{Name: "flux"}},
		Manifests: []snapshot.Manifest{head("v1", "Secret", "key"), head("batch/v1", "Job", "bye")},
	}
	want.Manifests[0].Labels, want.Manifests[1].Hooks = "helm.toolkit.fluxcd.io/name=flux", []string{"pre-delete"}
	for _, document := range [][]byte{[]byte(stored), zipped([]byte(stored))} {
		got, err := decodeRelease(encoded(document), revision{number: 4})
		if delta := cmp.Diff(want, got); err != nil || delta != "" {
			t.Errorf("error %v, and (-want +got):\n%s", err, delta)
		}
	}
}

func TestAReleaseIsInTheNamespaceThatItDeploysTo(t *testing.T) {
	from := revision{release: snapshot.ObjectName{Namespace: "flux-system", Name: "a"}}
	for _, namespace := range []string{"shop", "flux-system"} {
		got, err := decodeRelease(encoded(fmt.Appendf(nil, `{"name": "a", "namespace": %q}`, namespace)), from)
		if err != nil || got.Namespace != namespace || got.StoredIn() != "flux-system" {
			t.Errorf("it is in %s and stored in %s, want %s and flux-system: %v", got.Namespace, got.StoredIn(), namespace, err)
		}
	}
}

func TestACorruptReleaseIsRefusedWithoutQuotingIt(t *testing.T) {
	holding := func(manifest string) []byte {
		return encoded(fmt.Appendf(nil, `{"name": "a", "manifest": %q}`, manifest))
	}
	for _, test := range []struct {
		payload []byte
		want    string
	}{
		{[]byte(secret + "!"), "not base64"},
		{encoded(zipped([]byte(stored))[:40]), "damaged gzip"},
		{encoded(zipped(make([]byte, maxReleaseBytes+1))), "more than 48 MiB"},
		{encoded([]byte(stored[:130])), "not a Helm release"},
		{nil, "not a Helm release"},
		{holding("apiVersion: v1\nkind: Secret\nmetadata: *" + secret), "line"},
		{holding("apiVersion: v1\nkind: Secret\nmetadata: {name: [" + secret), "line"},
	} {
		if _, err := decodeRelease(
			test.payload,
			revision{},
		); err == nil || !strings.Contains(err.Error(), test.want) ||
			strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// FuzzDecodeRelease checks that any document is survived, and that compression changes nothing.
func FuzzDecodeRelease(f *testing.F) {
	f.Add([]byte(stored))
	f.Add([]byte(`{"name": 1, "manifest": [], "hooks": {"events": 2}}`))
	f.Add(zipped([]byte(stored)))
	f.Fuzz(func(t *testing.T, document []byte) {
		plain, plainErr := decodeRelease(encoded(document), revision{})
		if !json.Valid(document) {
			return
		}
		unzipped, err := decodeRelease(encoded(zipped(document)), revision{})
		if delta := cmp.Diff(plain, unzipped); delta != "" || (err == nil) != (plainErr == nil) {
			t.Errorf("errors %v and %v, with:\n%s", plainErr, err, delta)
		}
	})
}
