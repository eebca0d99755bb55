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
	"github.com/tidwall/gjson"

	"recorder/snapshot"
	"recorder/snapshot/usage/manifests"
)

// maxReleaseBytes bounds a revision after decompression. Its holder is at most 1 MiB.
const maxReleaseBytes = 48 << 20

// decodeRelease reads Helm's stored form: base64 of JSON that is usually gzipped.
// Its errors quote nothing of the payload, which holds the release's secrets.
func decodeRelease(payload []byte, from revision) (snapshot.HelmRelease, error) {
	release := snapshot.HelmRelease{ObjectName: from.release, Revision: from.number, Status: from.status}
	document, err := unpack(payload)
	if err != nil {
		return release, err
	}
	fields := gjson.GetManyBytes(document, "info.last_deployed", "manifest", "hooks")
	if deployed, err := time.Parse(time.RFC3339, fields[0].Str); err == nil {
		release.Time = deployed.UTC()
	}
	release.Manifests, err = manifests.Parse([]byte(fields[1].Str))
	for _, hook := range fields[2].Array() {
		found, hookErr := manifests.Parse([]byte(hook.Get("manifest").Str))
		err = cmp.Or(err, hookErr)
		for _, manifest := range found {
			manifest.Hooks = nil
			for _, event := range hook.Get("events").Array() {
				manifest.Hooks = append(manifest.Hooks, strings.Clone(event.Str))
			}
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
	if !json.Valid(document) || !gjson.GetBytes(document, "name").Exists() {
		return nil, errors.New("its data is not a Helm release")
	}
	return document, nil
}
