package wire

import "golang.org/x/sys/unix"

// widen lets a pipe that carries large messages hold more, so that its two ends take turns less often.
// It is not done sooner because each user has a budget for pipes. Any other stream refuses, which does no harm.
func widen(stream any) {
	control(stream, func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
}

// unread returns how many bytes lie in a pipe that has no reader left. One that lives may yet take them, and act.
func unread(stream any) (n int64) {
	control(stream, func(fd uintptr) {
		state := []unix.PollFd{{Fd: int32(fd)}}
		if _, err := unix.Poll(state, 0); err != nil || state[0].Revents&unix.POLLERR == 0 {
			return
		}
		if _, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0); err == nil { // on a socket, the count is of the other direction
			count, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
			n = int64(count)
		}
	})
	return n
}
