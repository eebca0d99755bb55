package trial

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	conversions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"recorder/diff/readiness"
	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// installs pairs each CRD with the one that it would replace.
func installs(ctx context.Context, input readiness.Input, all []snapshot.Definition, live *cluster.Client) ([]server.Install, error) {
	pairs := make([]server.Install, len(all))
	var lookups errgroup.Group
	lookups.SetLimit(cluster.Concurrency)
	for i, definition := range all {
		pairs[i].Definition = definition
		current := input.Now.Resources[definition.ResourceID()]
		if !impact.HasSchemas(current) {
			continue
		}
		lookups.Go(func() (err error) {
			// Only these two make the outcome depend on what a surface does not hold.
			if live != nil && (current.CRD.Conversion == "Webhook" || current.CRD.KeepsUnknownFields) {
				pairs[i].Installed = fetchCRD(ctx, live, current.ResourceID)
			}
			if pairs[i].Installed == nil {
				pairs[i].Installed, err = server.Rebuild(current, input.Schemas)
			}
			return err
		})
	}
	return pairs, lookups.Wait()
}

// fetchCRD returns nil if it fails. The rebuilt CRD then stands in, with which a doubt becomes a finding.
func fetchCRD(ctx context.Context, live *cluster.Client, id snapshot.ResourceID) *server.CRD {
	var whole *server.CRD
	listing := cluster.Listing{API: cluster.CRDs, Accept: cluster.Protobuf, Selectors: cluster.ByName(id.String())}
	err := live.List(ctx, listing, func(item cluster.Item) error {
		var served v1.CustomResourceDefinition
		if err := item.Decode(&served); err != nil {
			return err
		}
		whole = new(server.CRD)
		return conversions.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&served, whole, nil)
	})
	if err != nil {
		return nil
	}
	return whole
}

func refusedCRDs(ctx context.Context, release snapshot.Minor, all []server.Install) []impact.RefusedCRD {
	var refused []impact.RefusedCRD
	for i, faults := range server.ValidateCRDs(ctx, release, all) {
		if crd := all[i]; len(faults) > 0 {
			refused = append(refused, impact.RefusedCRD{ResourceID: crd.ResourceID(), File: crd.File, Line: crd.Line, Faults: faults})
		}
	}
	return refused
}

// asApplied gives back its conversion webhook to each CRD whose operator writes that in.
func asApplied(crds []*snapshot.Resource, replacing []server.Install) []*snapshot.Resource {
	crds = slices.Clone(crds)
	for _, install := range replacing {
		i := slices.IndexFunc(crds, func(crd *snapshot.Resource) bool { return crd.ResourceID == install.ResourceID() })
		if i >= 0 && install.KeepsConversion() {
			crds[i] = crds[i].Clone()
			crds[i].CRD.Conversion = "Webhook"
		}
	}
	return crds
}

// notePruning marks the CRDs that an apply would leave with pruning off. One that is refused for it
// gets pruning switched on first, so its losses are certain.
func notePruning(trial impact.Trial, replacing []server.Install) {
	for _, install := range replacing {
		refusedForIt := slices.ContainsFunc(trial.CRDs, func(crd impact.RefusedCRD) bool {
			return crd.ResourceID == install.ResourceID() && crd.Has(server.LegacyUnknownFields)
		})
		if contents := trial.Contents[install.ResourceID()]; contents != nil {
			contents.PrunedIfReplaced = install.KeepsUnknownFields() && !refusedForIt
		}
	}
}
