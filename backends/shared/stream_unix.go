//go:build unix

package shared

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// Welcome takes a session's connection, and returns the broker's end of its stream.
//
// If the session asks, the stream is a pair of pipes, handed over with the welcome. On a socket each read wakes the
// other side in vain, which makes a small call a third slower.
func Welcome(conn *net.UnixConn, hello *Hello) (Stream, error) {
	if !hello.Pipes {
		_, err := conn.Write([]byte{welcome})
		return Stream{conn, conn}, err
	}
	requests, err := pipe()
	if err != nil {
		return Stream{}, err
	}
	defer syscall.Close(requests[1])
	in := os.NewFile(uintptr(requests[0]), "requests")
	replies, err := pipe()
	if err != nil {
		return Stream{}, errors.Join(err, in.Close())
	}
	defer syscall.Close(replies[0])
	stream := Stream{in, os.NewFile(uintptr(replies[1]), "replies")}
	if _, _, err := conn.WriteMsgUnix([]byte{welcome}, syscall.UnixRights(replies[0], requests[1]), nil); err != nil {
		return Stream{}, errors.Join(err, stream.Close())
	}
	return stream, nil
}

// pipe is os.Pipe, but its ends block and are unknown to the runtime's poller.
func pipe() (ends [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err = syscall.Pipe(ends[:]); err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends, err
}

// awaitWelcome returns the session's end of the stream. It closes conn if the stream does not need it.
func awaitWelcome(conn *net.UnixConn) (Stream, error) {
	control := make([]byte, syscall.CmsgSpace(2*4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil || size == 0 {
		return Stream{conn, conn}, err
	}
	defer conn.Close()
	messages, err := syscall.ParseSocketControlMessage(control[:size])
	if err != nil {
		return Stream{}, err
	}
	ends, err := syscall.ParseUnixRights(&messages[0])
	if len(ends) != 2 {
		return Stream{}, errors.Join(errors.New("the broker's pipes did not arrive"), err)
	}
	return Stream{os.NewFile(uintptr(ends[0]), "replies"), os.NewFile(uintptr(ends[1]), "requests")}, nil
}
