// Package e2e tests the built program from outside, as an AI tool meets it, with scripted backends that misbehave.
//
// A time that the product promises is checked with some slack for a busy machine; E2E_SLACK=0s takes that away.
// Tests that need outside material skip without it:
//
//	MCP_SERVERS_DIR    a folder in which npm has installed servers/package.json
//	TOOL_CATALOGS_DIR  a folder of SET/tools.json files, each {"servers": {NAME: [tool, …]}}
package e2e
