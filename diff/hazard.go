package diff

import (
	"fmt"

	"recorder/snapshot"
)

// HazardType is a kind of risk that a CRD carries, whatever it was before.
type HazardType string

// The kinds of hazard.
const (
	NoConversion HazardType = "no-conversion"
	EtcdSize     HazardType = "etcd-size"
	ApplySize    HazardType = "apply-size"
)

const (
	etcdLimit       = 1536 << 10 // etcd's default --max-request-bytes
	annotationLimit = 256 << 10  // all annotations of one object together
	nearPercent     = 80
)

// Hazard is a warning about one CRD.
type Hazard struct {
	Type HazardType `json:"type"`
	snapshot.ResourceID
	Version string `json:"version,omitempty"`
	Detail  string `json:"detail"`
	// BytesLeft is negative for a CRD that is over a size limit.
	BytesLeft int `json:"bytesLeft,omitempty"`
}

// Hazards lists the risks in a CRD. Other resources have none.
func Hazards(resource *snapshot.Resource, schemas Schemas) ([]Hazard, error) {
	return newSchemaCache(schemas).hazards(resource)
}

func (c *schemaCache) hazards(resource *snapshot.Resource) ([]Hazard, error) {
	hazards := SizeHazards(resource)
	served := resource.Served()
	if len(served) < 2 || resource.CRD == nil || resource.CRD.Conversion != "None" {
		return hazards, nil
	}
	storage := resource.Version(resource.Storage())
	for _, name := range served {
		result, err := c.compare(resource, resource.Version(name), resource, storage)
		if err != nil {
			return nil, err
		}
		if len(result.Changes) > 0 {
			first := result.Changes[0]
			hazards = append(hazards, Hazard{Type: NoConversion, ResourceID: resource.ResourceID, Version: name, Detail: fmt.Sprintf(
				"%s and the storage version %s differ in %s (%s: %s), but conversion is None, so fields can be lost between them",
				name, storage.Name, snapshot.Count(len(result.Changes), "place"), first.Path, first.Detail)})
		}
	}
	return hazards, nil
}

// SizeHazards lists the size limits that a CRD is near or over.
func SizeHazards(resource *snapshot.Resource) []Hazard {
	if resource == nil || resource.CRD == nil {
		return nil
	}
	var hazards []Hazard
	check := func(kind HazardType, size, limit int, what string) {
		hazard := Hazard{Type: kind, ResourceID: resource.ResourceID, BytesLeft: limit - size}
		switch {
		case size > limit:
			hazard.Detail = fmt.Sprintf("about %d bytes over %s", size-limit, what)
		case size*100 >= limit*nearPercent:
			hazard.Detail = fmt.Sprintf("about %d bytes left under %s", limit-size, what)
		default:
			return
		}
		hazards = append(hazards, hazard)
	}
	check(EtcdSize, resource.CRD.StoredBytes, etcdLimit, "etcd's default size limit of 1.5 MiB")
	check(ApplySize, resource.CRD.AppliedBytes, annotationLimit, "the 256 KiB annotation size limit of client-side apply")
	return hazards
}
