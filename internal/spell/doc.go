// Package spell finds the word that someone meant.
package spell
