package mcptest

import "time"

// JSON is JSON text on one line, which is sent exactly as written.
type JSON string

// Script says how a backend behaves. The zero value is a healthy legacy server with two tools: "work", and "look",
// which is annotated read-only.
type Script struct {
	Era          Era
	Revision     string // the legacy revision that it answers with; "" is the client's
	Instructions string
	Tools        []Tool
	PageSize     int             // tools on a page; 0 is all
	LastCursor   JSON            // the last page's nextCursor, if it has one. Page n has the cursor "n"
	Results      map[string]JSON // by method, for requests that are not about tools; their capabilities are declared

	OnStart   []Step // before it reads anything
	AfterList []Step // after each answer to tools/list
	OnEOF     []Step // at the end of its input, before it exits

	Early    Reaction // to a request before initialize, in the legacy era; by default it refuses
	Ping     Reaction
	Serial   bool // reads nothing while a call runs
	Stubborn bool // ignores the end of input and SIGTERM
	CRLF     bool
	Trickle  bool // writes three bytes at a time
}

// Era says which revisions a backend speaks. A process keeps to the era in which it was opened.
type Era int

// The eras.
const (
	Legacy Era = iota
	Modern
	BothEras
)

// Reaction is what a backend does with a request, if not the usual.
type Reaction int

// The reactions.
const (
	Refuse Reaction = iota + 1 // answers "method not found"
	Ignore
	Quit
)

// Tool is one tool of a backend.
type Tool struct {
	Name       string
	ReadOnly   bool
	Idempotent bool
	Definition JSON   // listed in place of one made from the fields above
	Steps      []Step // what a call does, before the steps in its arguments
}

// Named returns plain tools with these names.
func Named(names ...string) []Tool {
	tools := make([]Tool, len(names))
	for i, name := range names {
		tools[i].Name = name
	}
	return tools
}

// Step is one thing that a backend does; if several fields are set, they act in the order below. A call whose steps
// send no reply gets one at their end, with an [Echo] as its text. A backend pays no heed to cancellation.
type Step struct {
	Times int  `json:",omitempty"` // repeats the step
	Once  bool `json:",omitempty"` // skips it if any process of this backend has done a Once step

	Await    string        `json:",omitempty"` // waits until the test opens this gate; see [Backend.Open]
	Sleep    time.Duration `json:",omitempty"`
	Stdout   string        `json:",omitempty"` // written as it is
	Stderr   string        `json:",omitempty"` // written with $VAR expanded, and $* as its extra arguments
	Progress string        `json:",omitempty"` // a message, sent with the next count if the call has a token
	Notify   string        `json:",omitempty"` // a method, sent with Params
	Ask      string        `json:",omitempty"` // a method, asked with Params; ids count from 1. The answer is echoed
	Params   JSON          `json:",omitempty"`
	Spawn    Child         `json:",omitempty"`
	Hold     int           `json:",omitempty"` // takes this many bytes of memory, for good
	Deaf     bool          `json:",omitempty"` // stops reading its input, for good
	Note     string        `json:",omitempty"` // goes into the journal; see [Backend.Notes]

	Text   string `json:",omitempty"` // replies with this text
	Size   int    `json:",omitempty"` // replies with a text of this many bytes
	Result JSON   `json:",omitempty"` // replies with this result
	Error  JSON   `json:",omitempty"` // replies with this error

	Exit int `json:",omitempty"` // exits with this status, if it is not 0
}

// Hang is a step that never ends.
var Hang = Step{Await: "never"}

// Child is a kind of process that a backend starts. Each holds the backend's stdout and stderr, ignores SIGTERM, and
// leaves by itself only when the test is over.
type Child int

// The kinds of child.
const (
	InGroup    Child = iota + 1
	OwnSession       // as a browser does; on Unix only
)

// Echo is the text of a reply that no step chose.
type Echo struct {
	Pid       int
	Tool      string
	Arguments JSON
	Answers   []JSON `json:",omitempty"` // the result or error of each question
}

// Do returns the arguments of a call that takes these steps.
func Do(steps ...Step) JSON {
	if len(steps) == 0 {
		return "{}"
	}
	return encode(callArguments{Do: steps})
}

type callArguments struct {
	Do []Step `json:"do"`
}
