// Package app holds the steps that the commands and the daemon both take. It joins
// the store to the sources and to diff, and returns documents for render to print.
package app

// Document begins every JSON document.
type Document struct {
	SchemaVersion int `json:"schemaVersion"`
}

// NewDocument returns the head of a document of the current schema.
func NewDocument() Document { return Document{SchemaVersion: 1} }
