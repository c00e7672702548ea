// Package clients tests the program with real AI tools: Claude Code, Codex, Gemini CLI and opencode, each against a mock model.
//
// They run on Linux, in a network namespace that has only loopback. Those that need the tools are skipped unless
// SOCRATIC_SHELL_TEST_CLIENTS names a folder where this folder's package.json is installed:
//
//	cp e2e/clients/package.json DIR && npm install --prefix DIR --ignore-scripts
package clients
