// Package e2e holds the tests that take a recipe all the way to a running binary.
package e2e
