// Package oauth logs in to remote MCP servers, and keeps those logins fresh for every process of the user.
//
// An [Account] is one backend's login. [Account.Client] is what a router sends through: it adds the token, refreshes it,
// and turns a demand for a login into an error that says what to run. It never opens a browser; only [Account.Login] does.
// [NeedsLogin] tells, without the network or the keyring, whether a backend has been turned away.
package oauth
