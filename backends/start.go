package backends

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Eras is what has been found out about how to open a server. It is saved with the catalog.
type Eras struct {
	NoLegacy bool   `json:"no_legacy,omitzero"`
	NoModern bool   `json:"no_modern,omitzero"`
	Version  string `json:"version,omitzero"` // the server's, when that was found
	Seconds  int    `json:"seconds,omitzero"` // its usual time to a first answer, rounded down
}

// probeTime is how long past its usual start a server may ignore server/discover before it is taken for a legacy one.
const probeTime = 5 * time.Second

var errProbeIgnored = errors.New("it did not answer server/discover")

// start opens a run, reads its tools, and lets the waiting calls go.
func (b *Backend) start(r *run, client *wire.Client, eras Eras) {
	tooSlow := fmt.Errorf("it timed out: no answer within its start_timeout of %v", b.def.StartTimeout)
	ctx, cancel := context.WithTimeoutCause(context.Background(), b.def.StartTimeout, tooSlow)
	defer cancel()

	r, err := b.open(ctx, r, client, eras)
	if err == nil {
		stop := context.AfterFunc(ctx, func() { r.cancel(tooSlow) })
		err = r.list(toolLists)
		if !stop() {
			err = tooSlow
		}
	}
	if err != nil {
		b.update(func() { b.notStarted(r, err) })
		return
	}
	b.update(func() { b.started(r) })
	r.keepListed()
}

// open speaks the client's era if the server has it, since few speak both equally well, and else the other.
// It returns the run that it ended with: a process that has been probed in vain cannot be trusted, and is replaced.
func (b *Backend) open(ctx context.Context, r *run, client *wire.Client, eras Eras) (*run, error) {
	first, second := wire.Legacy, wire.Modern
	prefersModern := client.Revision.IsModern() || b.purpose == ForDiscovery && b.def.URL != ""
	if b.def.Protocol == config.ProtocolModern || b.def.Protocol != config.ProtocolLegacy && (eras.NoLegacy || prefersModern && !eras.NoModern) {
		first, second = second, first
	}
	if err := b.connect(ctx, r); err != nil {
		return r, err
	}
	if r.isBrokered() {
		first = wire.Legacy
		if client.Revision.IsModern() {
			first = wire.Modern
		}
		err := r.greet(ctx, first, client, 0)
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			err = &Failure{Relayed: refusal.Message}
		}
		return r, err
	}
	mayChoose := b.def.Protocol == config.ProtocolAuto
	var ignored time.Duration
	if mayChoose && first.IsModern() && !eras.NoLegacy && b.def.URL == "" {
		ignored = time.Duration(eras.Seconds)*time.Second + probeTime
	}
	err := r.greet(ctx, first, client, ignored)
	if err == nil || !mayChoose || ctx.Err() != nil {
		return r, err
	}

	_, refused := errors.AsType[*wire.Error](err)
	refused = refused || errors.Is(err, wire.ErrRefused)
	if !refused && b.def.URL != "" {
		return r, err // a network fault or a login says nothing of the era
	}
	if !refused || first.IsModern() {
		next := b.replace(r, first)
		if next == nil {
			return r, err
		}
		r = next
		if err := b.connect(ctx, r); err != nil {
			return r, err
		}
	}
	if again := r.greet(ctx, second, client, 0); again != nil {
		if second.IsModern() && !errors.Is(again, wire.ErrNeedsUser) {
			return r, err // most servers are legacy ones, so that is the error to show
		}
		return r, again
	}
	b.update(func() { b.eras.NoLegacy, b.eras.NoModern = second.IsModern(), first.IsModern() })
	return r, nil
}

// replace ends a run that did not take the opening of an era, and returns the next, or nil if there is to be none.
func (b *Backend) replace(r *run, tried wire.Revision) (next *run) {
	b.update(func() {
		// A server that dies at every start would otherwise be started twice each time.
		if b.run != r || !tried.IsModern() && b.triedOther {
			return
		}
		b.triedOther = !tried.IsModern()
		b.end(r, errClosed, asPlanned)
		next = b.newRun()
	})
	return next
}

func (b *Backend) connect(ctx context.Context, r *run) error {
	ctx, cancel := r.within(ctx)
	defer cancel()
	pipe, err := b.dial(ctx, r)
	if err != nil {
		return err
	}
	b.update(func() {
		b.starts++
		r.pipe = pipe
		if r.ended {
			_ = pipe.Close() // nobody waits for it
		}
	})
	return nil
}

// within returns a context that ends with ctx or with the run.
func (r *run) within(ctx context.Context) (context.Context, func()) {
	both, cancel := context.WithCancelCause(r.ctx)
	stop := context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
	return both, func() { stop(); cancel(nil) }
}

// greet opens the conversation in one era. If limit is not zero, it waits no longer than that.
func (r *run) greet(ctx context.Context, era wire.Revision, client *wire.Client, limit time.Duration) error {
	b := r.backend
	ctx, cancel := r.within(ctx)
	defer cancel()
	if limit > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errProbeIgnored)
		defer cancel()
	}
	if b.purpose != ForClient {
		client = wire.AnyClient(era)
	}
	b.update(func() { r.client, r.revision = client, era })

	request := wire.Request(nil, wire.MethodDiscover)
	if !era.IsModern() {
		info := client.Info
		if info.Kind() != '{' {
			info = wire.Identity()
		}
		request = wire.Request(nil, wire.MethodInitialize, wire.Field("protocolVersion", wire.Quote(string(era))),
			wire.Field("capabilities", client.Capabilities), wire.Field("clientInfo", info))
	}
	reply, err := r.request(ctx, request)
	if namesAsSupported(err, era) { // as one replica may say while a server is being upgraded
		reply, err = r.request(ctx, request)
	}
	if err != nil {
		return err
	}
	info := reply.Body.Get("serverInfo")
	if era.IsModern() {
		var versions []wire.Revision
		if wire.Unmarshal(reply.Body.Get("supportedVersions"), &versions) != nil || !slices.Contains(versions, era) {
			return fmt.Errorf("%w: it does not speak MCP %s", wire.ErrRefused, era)
		}
		info = reply.Meta.Get(wire.KeyServerInfo)
	} else if agreed := wire.Revision(reply.Body.Text("protocolVersion")); agreed != "" && !agreed.IsModern() {
		era = agreed
	}
	b.update(func() {
		r.revision, r.capabilities, r.instructions = era, reply.Body.Get("capabilities"), reply.Body.Text("instructions")
		if version := wire.Unquote(wire.Path(info, "version")); version != b.eras.Version {
			b.eras = Eras{Version: version}
		}
		b.eras.Seconds = int(time.Since(r.began) / time.Second)
		if r.isBrokered() {
			b.eras = Eras{}
			_ = wire.Unmarshal(reply.Meta.Get(KeyEras), &b.eras) // without them, they are found out again
		}
		if !era.IsModern() {
			r.tell(wire.Notification(wire.MethodInitialized))
		} else if b.purpose != ForDiscovery && r.announcesChanges() {
			b.watch(r, listChanges)
		}
	})
	return nil
}

// namesAsSupported reports whether err refuses a request's revision, yet lists this one as supported.
func namesAsSupported(err error, revision wire.Revision) bool {
	var supported []wire.Revision
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && refusal.Code == wire.CodeBadRevision &&
		wire.Unmarshal(wire.Path(refusal.Data, "supported"), &supported) == nil && slices.Contains(supported, revision)
}

func (r *run) announcesChanges() bool {
	return slices.ContainsFunc(wire.Lists[:], func(list wire.ListInfo) bool {
		return wire.IsTrue(wire.Path(r.capabilities, list.Capability, "listChanged"))
	})
}
