//go:build unix

package process

import (
	"bufio"
	"fmt"
	"slices"
)

// keeperFlag is spelled as a flag so that a binary which forgot KeepIfAsked refuses it, and does not run its main job.
const keeperFlag = "--keeper"

// The descriptors that a keeper is born with.
const (
	fdOrders  = 3 + iota // an order; then a byte to stop, and the end when the program has died
	fdReports            // pidReport, then exitReport
	fdChildStdin
	fdChildStdout
	fdChildStderr
	fdStdoutReader // the program's ends, which the keeper reads only once the program has died
	fdStderrReader
)

// The bytes that end a tree.
const (
	orderStop byte = iota
	orderTerminate
)

const (
	pidReport   = "%d\n" // 0 if the child could not start
	exitReport  = "%q\n"
	orderHeader = "%q %q %t %d %d\n"
)

// order is what a keeper runs. It travels by pipe to keep secrets out of the keeper's command line, and as Go string
// literals because, unlike JSON, they carry any byte.
type order struct {
	path, dir string
	argv, env []string
	detach    bool
}

func (o order) encode() []byte {
	b := fmt.Appendf(nil, orderHeader, o.path, o.dir, o.detach, len(o.argv), len(o.env))
	for _, word := range slices.Concat(o.argv, o.env) {
		b = fmt.Appendf(b, "%q\n", word)
	}
	return b
}

func readOrder(r *bufio.Reader) (order, error) {
	var o order
	var args, vars int
	if _, err := fmt.Fscanf(r, orderHeader, &o.path, &o.dir, &o.detach, &args, &vars); err != nil {
		return o, err
	}
	words := make([]string, args+vars)
	for i := range words {
		if _, err := fmt.Fscanf(r, "%q\n", &words[i]); err != nil {
			return o, err
		}
	}
	o.argv, o.env = words[:args], words[args:]
	return o, nil
}
