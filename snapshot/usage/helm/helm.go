// Package helm reads, for each Helm release, the revision that Helm would upgrade
// from. It keeps the heads of the manifests, and nothing of values or rendered data.
package helm

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

// pageSize is small because one revision can be a megabyte.
const pageSize = 50

// Source is the releases in both of Helm's stores, each of which is one part.
var Source = source.Source{Name: snapshot.SourceHelm, Rights: rights, Read: read}

var stores = []snapshot.ResourceID{{Name: "secrets"}, {Name: "configmaps"}}

func rights(source.Request) source.Rights { return source.Rights{List: stores} }

func read(ctx context.Context, request source.Request) snapshot.Record {
	var reading source.Reading
	total := 0
	for _, store := range stores {
		releases, err := readStore(ctx, request, store, &reading)
		reading.Add(store.Name, snapshot.Facts{Releases: releases}, err)
		total += len(releases)
	}
	record := reading.Record(snapshot.Count(total, "release"))
	record.Scope = request.Namespaces
	return record
}

func readStore(
	ctx context.Context, request source.Request, store snapshot.ResourceID, reading *source.Reading,
) (releases []snapshot.HelmRelease, failure error) {
	for _, namespace := range request.EachNamespace() {
		reader := reader{client: request.Client, reading: reading, listing: cluster.Listing{
			API: store.At("v1"), Namespace: namespace, Accept: cluster.Protobuf, Cached: true,
		}}
		failure = cmp.Or(failure, reader.read(ctx))
		releases = append(releases, reader.releases...)
	}
	slices.SortFunc(releases, func(a, b snapshot.HelmRelease) int {
		return cmp.Or(a.Compare(b.ObjectName), cmp.Compare(a.Revision, b.Revision))
	})
	return releases, failure
}

// reader reads one store: Secrets or ConfigMaps, in one namespace or in all.
type reader struct {
	client  *cluster.Client
	listing cluster.Listing
	reading *source.Reading
	// wanted are the revisions still to be read, by the name of the object that holds each.
	wanted   map[snapshot.ObjectName]revision
	releases []snapshot.HelmRelease
}

// read chooses revisions by their labels, so that old ones are never downloaded.
func (r *reader) read(ctx context.Context) error {
	var revisions []revision
	listing := r.listing
	listing.Selectors = url.Values{"labelSelector": {"owner=helm"}}
	if err := r.client.ListMetadata(ctx, listing, func(meta *metav1.ObjectMeta) {
		if revision, ok := revisionOf(meta); ok {
			revisions = append(revisions, revision)
		}
	}); err != nil {
		return err
	}
	r.wanted = upgradeBases(revisions)
	if len(r.wanted) == 0 {
		return nil
	}

	listing.Selectors, listing.PageSize = url.Values{"labelSelector": {"owner=helm,status=deployed"}}, pageSize
	if err := r.client.List(ctx, listing, r.decode); err != nil {
		return err
	}
	for holder := range r.wanted {
		listing.Namespace, listing.Selectors = holder.Namespace, cluster.ByName(holder.Name)
		if err := r.client.List(ctx, listing, r.decode); err != nil {
			return err
		}
	}
	for _, revision := range r.wanted {
		r.reading.Unread(revision.String(), errors.New("it was deleted during the scan"))
	}
	return nil
}

func (r *reader) decode(item cluster.Item) error {
	meta, payload, err := r.open(item)
	if err != nil {
		return err
	}
	holder := snapshot.ObjectName{Namespace: meta.Namespace, Name: meta.Name}
	revision, wanted := r.wanted[holder]
	if !wanted {
		return nil
	}
	delete(r.wanted, holder)
	release, err := decodeRelease(payload, revision)
	if err != nil {
		r.reading.Unread(revision.String(), err)
	}
	if err == nil || len(release.Manifests) > 0 {
		delete(meta.Labels, "owner") // always "helm", and a popular name for an owner label
		release.Labels = snapshot.LabelsOf(meta.Labels)
		r.releases = append(r.releases, release)
	}
	return nil
}

func (r *reader) open(item cluster.Item) (*metav1.ObjectMeta, []byte, error) {
	if r.listing.API.Resource == "secrets" {
		var secret core.Secret
		err := item.Decode(&secret)
		return &secret.ObjectMeta, secret.Data["release"], err
	}
	var configMap core.ConfigMap
	err := item.Decode(&configMap)
	return &configMap.ObjectMeta, []byte(configMap.Data["release"]), err
}
