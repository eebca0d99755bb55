// Package catalog knows when the APIs of widely used operators come and go.
//
// For each minor release of an [Operator] it holds which kinds and versions are served, stored and
// deprecated, and whether a kind's schema changed in a breaking way. It holds no schema.
// [Installed] tells which releases a cluster runs, and a [Target] gives the CRDs after an upgrade.
//
// The files under data/ are generated from the makers' tagged releases, and each credits its source.
// They are decoded on first use, so a program that never asks pays nothing.
package catalog
