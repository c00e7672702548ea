// Package dashboard is the page of `socratic-shell ui`: what runs, how it fares, and the means to mend it.
//
// The page is plain modules and CSS, served from the binary as they are written. It makes elements only through the DOM,
// and its content security policy forbids turning a string into markup or code, so a backend's text stays text.
package dashboard
