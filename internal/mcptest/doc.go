// Package mcptest has what tests need on both sides of the router: a scripted backend, the built program in a scratch
// home, and a client that speaks raw frames. It shares no code with the router, so that it can judge it.
//
// The scripted backend is the test binary itself, so a package that uses it must hand over in TestMain:
//
//	func TestMain(m *testing.M) { os.Exit(mcptest.Run(m)) }
//
// A test then reads:
//
//	b := mcptest.NewBackend(t, mcptest.Script{})
//	c := mcptest.NewHome(t, b.Entry("a", `timeout = "1s"`)).Connect()
//	reply := c.Call("a__work", mcptest.Step{Stderr: "last words\n"}, mcptest.Step{Exit: 1})
package mcptest
