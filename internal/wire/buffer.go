package wire

import (
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"
)

// large is the size from which a value is passed on by reference. It is also the size of a reader's own buffer, so a
// large value never lies in memory that the next read overwrites.
const large = 64 << 10

// buffer holds a large frame for as long as its reader or any Queue needs it.
type buffer struct {
	bytes []byte
	users atomic.Int32
}

// spares are buffers that nobody uses. Unlike a sync.Pool, the list gives a buffer to whichever thread asks next, so a
// run of large messages costs the memory of one; the next collection frees them.
var spares struct {
	sync.Mutex
	list []weak.Pointer[buffer]
}

// takeBuffer returns a buffer of at least size bytes, with the caller as its user.
func takeBuffer(size int) *buffer {
	spares.Lock()
	defer spares.Unlock()
	for len(spares.list) > 0 {
		b := spares.list[len(spares.list)-1].Value()
		spares.list = spares.list[:len(spares.list)-1]
		if b != nil && len(b.bytes) >= size {
			return b.retain()
		}
	}
	return (&buffer{bytes: uncleared(size)}).retain()
}

// uncleared returns bytes of any value. make would clear memory that the heap has used before, and so make all of a
// buffer resident, though a frame may fill only an eighth. A Builder does not.
func uncleared(size int) []byte {
	var room strings.Builder
	room.Grow(size)
	room.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(room.String()), size)
}

func (b *buffer) retain() *buffer {
	b.users.Add(1)
	return b
}

func (b *buffer) release() {
	if b != nil && b.users.Add(-1) == 0 {
		spares.Lock()
		defer spares.Unlock()
		spares.list = append(spares.list, weak.Make(b))
	}
}
