package objects

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

func namespaceOf(meta *metav1.ObjectMeta) snapshot.Namespace {
	return snapshot.Namespace{Name: meta.Name, Labels: snapshot.LabelsOf(meta.Labels)}
}

// readNamespaces reads those that a scan is narrowed to. A misspelt one would list as empty, and look ready.
func readNamespaces(ctx context.Context, request source.Request, reading *source.Reading) {
	var facts snapshot.Facts
	for _, name := range request.Namespaces {
		meta, err := readNamespace(ctx, request.Client, name)
		switch {
		case err == nil:
			facts.Namespaces = append(facts.Namespaces, namespaceOf(meta))
		case cluster.IsForbidden(err): // its owner is unknown, and it is scanned all the same
		default:
			reading.Unread("namespace "+name, err)
		}
	}
	reading.Add(cluster.Namespaces.Resource, facts, nil)
}

// readNamespace asks in two ways, since a namespace's own roles can grant only get, and the recorder's grants only list.
func readNamespace(ctx context.Context, client *cluster.Client, name string) (*metav1.ObjectMeta, error) {
	var found metav1.PartialObjectMetadata
	listing := cluster.Listing{API: cluster.Namespaces, Selectors: cluster.ByName(name)}
	err := client.ListMetadata(ctx, listing, func(meta *metav1.ObjectMeta) { found.ObjectMeta = *meta })
	if err == nil && found.Name == "" {
		return nil, errors.New("there is no such namespace")
	}
	if !cluster.IsForbidden(err) {
		return &found.ObjectMeta, err
	}
	response, err := client.Get(ctx, cluster.Request{Path: listing.Path() + "/" + name, Accept: cluster.JSON})
	if err != nil {
		return nil, err
	}
	return &found.ObjectMeta, response.Decode(&found)
}
