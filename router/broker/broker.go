package broker

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/socratic-shell/socratic-shell/backends/shared"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/router"
)

const (
	// linger is how long a process outlives its last session, which may have only read its lists and be about to call.
	linger = time.Second
	// firstWait is how long a new broker waits for the session that started it.
	firstWait = 3 * time.Second

	helloTime = 5 * time.Second
	maxHello  = 4 << 20
)

// Broker serves shared backends.
type Broker struct {
	home     string
	lock     *flock.Flock
	listener *net.UnixListener

	mu      sync.Mutex
	tenants map[[sha256.Size]byte]*tenant
	leaving bool
}

// tenant is one shared definition.
type tenant struct {
	router   *router.Router
	sessions int
	epoch    int // rises with each session that comes, which calls off a pending stop
}

// Listen elects this process the broker of a home folder.
func Listen(home string) (*Broker, error) {
	address, err := shared.Address(home)
	if err != nil {
		return nil, err
	}
	b := &Broker{home: home, lock: flock.New(address + ".lock"), tenants: map[[sha256.Size]byte]*tenant{}}
	if elected, err := b.lock.TryLock(); !elected {
		return nil, cmp.Or(err, errors.New("a broker of this build is already running"))
	}
	_ = os.Remove(address) // a broker that was killed has left it
	if b.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address}); err != nil {
		return nil, errors.Join(err, b.lock.Close())
	}
	return b, nil
}

// Serve returns when the last session has left, or ctx ends.
func (b *Broker) Serve(ctx context.Context) {
	defer b.lock.Close()
	defer context.AfterFunc(ctx, func() { _ = b.listener.Close() })()
	time.AfterFunc(firstWait, func() { b.evict([sha256.Size]byte{}, 0) })
	for {
		conn, err := b.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			break
		} else if err != nil { // out of descriptors, most likely: those who have a connection keep it
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go b.serve(ctx, conn)
	}
	for _, r := range b.Routers() {
		r.Close()
	}
}

// Routers returns one router for each shared process.
func (b *Broker) Routers() (routers []*router.Router) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.tenants {
		routers = append(routers, t.router)
	}
	return routers
}

func (b *Broker) serve(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	// The session sends nothing more until it is welcomed, so reading ahead loses nothing.
	_ = conn.SetReadDeadline(time.Now().Add(helloTime))
	line, err := bufio.NewReader(io.LimitReader(conn, maxHello)).ReadBytes('\n')
	var hello shared.Hello
	if err != nil || json.Unmarshal(line, &hello) != nil || hello.Build != buildinfo.ID() || hello.Backend == nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})

	key := hello.Key()
	t := b.enter(key, &hello)
	if t == nil {
		return
	}
	defer b.leave(key, t)
	stream, err := shared.Welcome(conn, &hello)
	if err != nil {
		return // the session tries again
	}
	defer stream.Close()
	_ = t.router.Serve(ctx, router.SessionOptions{PID: hello.PID, Approved: hello.Approved}, stream.In, stream.Out) // however it ends, it ends only this session
}

func (b *Broker) enter(key [sha256.Size]byte, hello *shared.Hello) *tenant {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.leaving {
		return nil
	}
	t := b.tenants[key]
	if t == nil {
		def := hello.Backend
		cfg := &config.Config{Home: b.home, Dir: def.Dir, Backends: []*config.Backend{def}, Router: config.Router{MaxMessageSize: hello.MaxMessageSize}}
		options := router.Options{Shared: true}
		_ = json.Unmarshal(hello.Eras, &options.Eras) // without them, they are found out again
		t = &tenant{router: router.New(cfg, options)}
		b.tenants[key] = t
	}
	t.sessions++
	t.epoch++
	return t
}

func (b *Broker) leave(key [sha256.Size]byte, t *tenant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t.sessions--
	if t.sessions == 0 {
		epoch := t.epoch
		time.AfterFunc(linger, func() { b.evict(key, epoch) })
	}
}

// evict stops a definition's process if no session has come since epoch, and ends the broker if no other is left.
func (b *Broker) evict(key [sha256.Size]byte, epoch int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.tenants[key]; t != nil && t.epoch == epoch {
		delete(b.tenants, key)
		t.router.Close()
	}
	if len(b.tenants) == 0 {
		b.leaving = true
		_ = b.listener.Close()
	}
}
