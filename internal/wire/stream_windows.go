package wire

import "io"

// openStream leaves the stream as it is: an anonymous pipe on Windows has no write that does not wait.
func openStream(to io.Writer) (waiting, instant io.Writer, closeStream func() error) {
	return to, nil, func() error { return nil }
}

func awaitInput(any, error) bool { return false }
