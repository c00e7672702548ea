// Package browser shows a web page in the user's browser. Unlike pkg/browser, it honours $BROWSER on every system and
// does not wait for the browser to end.
package browser
