// Package server runs the API server's own code on a CRD or a custom resource, as a given release would.
//
// The server's messages quote values, and custom resources hold secrets, so no message on an object is
// passed on. A [Violation] is put together from the schema's text and the names of fields alone.
//
// The server's registry and OpenAPI builder would bring etcd's client and every built-in type with them.
// So the order of their steps is repeated here, and each step is the server's function.
package server
