package lifecycle

import "recorder/snapshot"

// Deprecated reports whether a version is deprecated on a surface. Discovery does
// not say: a CRD does, and for a built-in API the table does.
func Deprecated(surface snapshot.Surface, api snapshot.API) bool {
	if resource := surface.Resources[api.ResourceID()]; resource != nil && resource.CRD != nil {
		return resource.Version(api.Version).Deprecated
	}
	entry, ok := Of(api)
	return ok && entry.DeprecatedAt(surface.Release.Minor)
}
