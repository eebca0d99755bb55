package helm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"recorder/snapshot"
	"recorder/snapshot/usage/manifests"
)

// maxReleaseBytes bounds a revision after decompression. Its holder is at most 1 MiB.
const maxReleaseBytes = 48 << 20

// storedRelease is the part of Helm's JSON that is read. Values and templates are passed over.
type storedRelease struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Info      struct {
		LastDeployed string `json:"last_deployed"`
	} `json:"info"`
	Chart    storedChart           `json:"chart"`
	Values   map[string]passedOver `json:"config"`
	Manifest string                `json:"manifest"`
	Hooks    []struct {
		Manifest string   `json:"manifest"`
		Events   []string `json:"events"`
	} `json:"hooks"`
}

// passedOver takes any JSON, and holds nothing of it.
type passedOver struct{}

func (passedOver) UnmarshalJSON([]byte) error { return nil }

type storedChart struct {
	Metadata struct {
		Name       string `json:"name"`
		Version    string `json:"version"`
		AppVersion string `json:"appVersion"`
	} `json:"metadata"`
	Files []struct {
		Name string `json:"name"`
		Data []byte `json:"data"`
	} `json:"files"`
}

// crdsFolder names the CRDs in crds/. A file that cannot be read there is one that Helm did not install.
func (c storedChart) crdsFolder() []string {
	var names []string
	for _, file := range c.Files {
		if !strings.HasPrefix(file.Name, "crds/") {
			continue
		}
		found, _ := manifests.Parse(file.Data)
		for _, manifest := range found {
			if manifest.IsCRD() {
				names = append(names, manifest.Name)
			}
		}
	}
	return names
}

// decodeRelease reads Helm's stored form: base64 of JSON that is usually gzipped.
// Its errors quote nothing of the payload, which holds the release's secrets.
func decodeRelease(payload []byte, from revision) (snapshot.HelmRelease, error) {
	release := snapshot.HelmRelease{ObjectName: from.release, Revision: from.number, Status: from.status}
	document, err := unpack(payload)
	if err != nil {
		return release, err
	}
	var stored storedRelease
	if json.Unmarshal(document, &stored) != nil || stored.Name == "" {
		return release, errors.New("its data is not a Helm release")
	}
	if stored.Namespace != "" && stored.Namespace != release.Namespace {
		release.Storage, release.Namespace = release.Namespace, stored.Namespace
	}
	if deployed, err := time.Parse(time.RFC3339, stored.Info.LastDeployed); err == nil {
		release.Time = deployed.UTC()
	}
	release.Chart, release.ChartVersion = stored.Chart.Metadata.Name, stored.Chart.Metadata.Version
	release.AppVersion, release.HasValues = stored.Chart.Metadata.AppVersion, len(stored.Values) > 0
	release.CRDsFolder = stored.Chart.crdsFolder()
	release.Manifests, err = manifests.Parse([]byte(stored.Manifest))
	for _, hook := range stored.Hooks {
		found, hookErr := manifests.Parse([]byte(hook.Manifest))
		err = cmp.Or(err, hookErr)
		for _, manifest := range found {
			manifest.Hooks = hook.Events
			release.Manifests = append(release.Manifests, manifest)
		}
	}
	for i := range release.Manifests {
		manifest := &release.Manifests[i]
		// Flux stamps its HelmRelease on what it renders.
		release.ManagedBy = cmp.Or(release.ManagedBy, manifest.ManagedBy)
		manifest.Line, manifest.ManagedBy = 0, snapshot.ManagedBy{}
	}
	return release, err
}

func unpack(payload []byte) ([]byte, error) {
	document, err := base64.StdEncoding.AppendDecode(nil, payload)
	if err != nil {
		return nil, errors.New("its data is not base64")
	}
	if bytes.HasPrefix(document, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(bytes.NewReader(document))
		if err == nil {
			document, err = io.ReadAll(io.LimitReader(unzipped, maxReleaseBytes+1))
		}
		if err != nil {
			return nil, errors.New("its data is damaged gzip")
		}
	}
	if len(document) > maxReleaseBytes {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", maxReleaseBytes>>20)
	}
	return document, nil
}
