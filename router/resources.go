package router

import (
	"bytes"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// withResource calls then with the backend that a URI belongs to and its own URI for it, or fails the call.
// No URI is ever offered to a backend on a guess, unless only one has resources.
func (s *Session) withResource(c *call, uri string, then func(*slot, *catalog.Source, string)) {
	var waits []wait
	if !s.view().Lists(uri) {
		waits = s.prepare(catalog.ResourcesHalf)
	}
	c.after(waits, func() {
		v := s.view()
		s.mu.Lock()
		linked, isLink := s.links.Get(uri)
		s.mu.Unlock()
		source, own := v.Source(linked), uri
		if !isLink || source == nil {
			source, own = v.Resource(uri)
		}
		if source == nil {
			missing := wire.Errorf(wire.CodeNoResource, "no backend has the resource %.200q", uri)
			missing.Data = wire.Object{wire.Field("uri", wire.Quote(uri))}.Raw()
			c.Fail(missing)
			return
		}
		then(v.slots[source.Def.Name], source, own)
	})
}

func (s *Session) read(c *call) {
	s.withResource(c, c.target, func(sl *slot, _ *catalog.Source, own string) {
		c.request().Body.Set("uri", wire.Quote(own))
		c.wrapped = own != c.target
		c.out.Repeatable = true
		c.forward(sl, time.Now(), nil)
	})
}

// smallResult is the size up to which any result is searched for links. Larger ones are if the backend has resources.
const smallResult = 16 << 10

// noteLinks remembers the resources that a result names, so that they can be read though no list has them.
// A URI that is listed under another name gets that name.
func (c *call) noteLinks(reply *wire.Message) {
	switch {
	case c.tool != nil:
		if len(reply.Body.Get("content")) <= smallResult || c.tool.Source.Tools.Has("resources") {
			editEach(&reply.Body, "content", c.noteLink)
		}
	case c.method == wire.MethodGetPrompt:
		editEach(&reply.Body, "messages", func(message *wire.Object) bool { return editMember(message, "content", c.noteLink) })
	case c.wrapped:
		own := c.request().Body.Text("uri")
		editEach(&reply.Body, "contents", func(content *wire.Object) bool {
			if content.Text("uri") == own {
				content.Set("uri", wire.Quote(c.target))
			}
			return true
		})
	}
}

// noteLink reports whether it has changed a content block.
func (c *call) noteLink(block *wire.Object) bool {
	if block.Text("type") == "resource" {
		return editMember(block, "resource", c.noteLink)
	}
	s, own := c.session, block.Text("uri")
	if own == "" {
		return false
	}
	if listed := s.view().ListedURI(c.slot.name, own); listed != own {
		block.Set("uri", wire.Quote(listed))
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(own) <= smallResult { // not a data: URI
		s.links.Add(own, c.slot.name)
	}
	return false
}

var uriMember = []byte(`"uri"`)

// editEach offers edit each object of an array that holds a URI, and writes back those that it says it changed.
func editEach(parent *wire.Object, name string, edit func(*wire.Object) bool) {
	if !bytes.Contains(parent.Get(name), uriMember) {
		return
	}
	elements, changed := wire.ParseArray(parent.Get(name)), false
	for i, element := range elements {
		if object := wire.ParseObject(element); edit(&object) {
			elements[i], changed = object.Raw(), true
		}
	}
	if changed {
		parent.Set(name, wire.Array(elements...))
	}
}

func editMember(parent *wire.Object, name string, edit func(*wire.Object) bool) bool {
	object := wire.ParseObject(parent.Get(name))
	changed := edit(&object)
	if changed {
		parent.Set(name, object.Raw())
	}
	return changed
}
