// Package proptest makes the property tests of any package that imports it repeatable and quick.
// The flags -rapid.seed and -rapid.checks still choose otherwise.
package proptest
