package router

import (
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// withPrompt calls then with the prompt of a listed name, or fails the call.
func (s *Session) withPrompt(c *call, name string, then func(*slot, *catalog.Entry)) {
	c.afterListed(name, (*view).Prompt, func() {
		v := s.view()
		if prompt := v.Prompt(name); prompt != nil {
			then(v.slots[prompt.Source.Def.Name], prompt)
		} else if err := s.whyUnlisted("prompt", name); err != nil {
			c.Fail(err)
		} else {
			c.Fail(wire.Errorf(wire.CodeInvalidParams, "unknown prompt %.100q", name))
		}
	})
}

func (s *Session) getPrompt(c *call) {
	params := &c.request().Body
	s.withPrompt(c, params.Text("name"), func(sl *slot, prompt *catalog.Entry) {
		params.Set("name", prompt.Own)
		c.out.Repeatable = true
		c.forward(sl, time.Now(), nil)
	})
}

func (s *Session) complete(c *call) {
	params := &c.request().Body
	ref := wire.ParseObject(params.Get("ref"))
	send := func(sl *slot, source *catalog.Source, member, own string) {
		if !source.Tools.Has("completions") {
			c.finish(wire.Result(nil, wire.Field("completion", wire.Raw(`{"values":[]}`))), wire.Legacy)
			return
		}
		ref.Set(member, wire.Quote(own))
		params.Set("ref", ref.Raw())
		c.out.Repeatable = true
		c.forward(sl, time.Now(), nil)
	}
	switch kind := ref.Text("type"); kind {
	case "ref/prompt":
		s.withPrompt(c, ref.Text("name"), func(sl *slot, prompt *catalog.Entry) { send(sl, prompt.Source, "name", prompt.Key) })
	case "ref/resource":
		s.withResource(c, ref.Text("uri"), func(sl *slot, source *catalog.Source, own string) { send(sl, source, "uri", own) })
	default:
		c.Fail(wire.Errorf(wire.CodeInvalidParams, `the type of ref is %.100q; it must be "ref/prompt" or "ref/resource"`, kind))
	}
}
