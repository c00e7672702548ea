// Package secret tells which values are credentials, and hides them in text.
package secret
