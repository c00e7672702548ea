package shared

import "net"

// Welcome takes a session's connection, which on Windows is also its stream.
func Welcome(conn *net.UnixConn, _ *Hello) (Stream, error) {
	_, err := conn.Write([]byte{welcome})
	return Stream{conn, conn}, err
}

func awaitWelcome(conn *net.UnixConn) (Stream, error) {
	_, err := conn.Read(make([]byte, 1))
	return Stream{conn, conn}, err
}
