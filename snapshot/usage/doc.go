// Package usage gathers the evidence that a live cluster holds of who uses which
// API version. Each source is a subpackage; none of them judges what it finds.
package usage
