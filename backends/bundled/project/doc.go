// Package project is the backend inside the router. Its one tool, project_setup, gives the session's project the router's
// entry and hooks. The model chooses only which AI tools, and whether to write: it names no command and no path.
package project
