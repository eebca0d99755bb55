// Package files reads Kubernetes objects from YAML and JSON as people save them, and
// builds a surface from CRDs and saved discovery documents.
//
// [Read] finds the files, cuts them into documents and parses those in parallel.
// [Observe] and the manifests package differ only in what they take from each [Document].
//
// Any file may hold a Secret, so no message quotes more of one than an object's name
// and the path of a field.
package files
