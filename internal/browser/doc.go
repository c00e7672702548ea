// Package browser shows a web page in the user's browser.
package browser
