package catalog

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// URIs pass unchanged, since they also stand in prose and pages. Only when two backends list the same one does the
// second's become socratic://BACKEND/ESCAPED-URI.
const wrapScheme = "socratic://"

type resources struct {
	listed    map[wire.List][]*Entry
	owners    map[string]*Entry // by listed URI or template, and by the URI of a tool's page
	templates []template        // longest literal start first
	only      *Source           // the one backend that has resources, if there is just one
}

type template struct {
	*uritemplate.Template // nil if it does not parse
	literal               string
	source                *Source
}

func newResources(sources []Source) *resources {
	r := &resources{listed: map[wire.List][]*Entry{}, owners: map[string]*Entry{}}
	var offering []*Source
	for i := range sources {
		source := &sources[i]
		if source.Tools.Has("resources") {
			offering = append(offering, source)
		}
		if source.Resources == nil {
			continue
		}
		for _, list := range [...]wire.List{wire.Resources, wire.Templates} {
			items := *source.Resources.list(list)
			for j := range items {
				r.add(list, &Entry{Item: &items[j], Name: items[j].Key, Source: source})
			}
		}
	}
	for i := range sources {
		for _, tool := range sources[i].Tools.Tools {
			if tool.Page != "" && r.owners[tool.Page] == nil {
				r.owners[tool.Page] = &Entry{Item: &Item{Key: tool.Page}, Name: tool.Page, Source: &sources[i]}
			}
		}
	}
	slices.SortStableFunc(r.templates, func(a, b template) int { return cmp.Compare(len(b.literal), len(a.literal)) })
	if len(offering) == 1 {
		r.only = offering[0]
	}
	return r
}

func (r *resources) add(list wire.List, e *Entry) {
	switch {
	case r.owners[e.Key] != nil && list == wire.Templates:
		e.Name = wrapTemplate(e.Source.Def.Name, e.Key)
	case r.owners[e.Key] != nil:
		e.Name = wrap(e.Source.Def.Name, e.Key)
	case list == wire.Templates:
		parsed, _ := uritemplate.New(e.Key)
		literal, _, _ := strings.Cut(e.Key, "{")
		r.templates = append(r.templates, template{parsed, literal, e.Source})
	}
	r.owners[e.Name], r.listed[list] = e, append(r.listed[list], e)
}

func wrap(backend, uri string) string {
	return wrapScheme + url.PathEscape(backend) + "/" + url.PathEscape(uri)
}

// wrapTemplate escapes only the literal start, so that the client can still fill the template in.
func wrapTemplate(backend, template string) string {
	literal, _, _ := strings.Cut(template, "{")
	return wrap(backend, literal) + template[len(literal):]
}

// Resource returns the backend that a listed URI, or a template by its own text, belongs to, and its own URI for it.
// It returns nil if no list, template or sole backend with resources accounts for it.
func (c *Catalog) Resource(uri string) (source *Source, own string) {
	r := c.resources()
	if e := r.owners[uri]; e != nil {
		return e.Source, e.Key
	}
	if rest, ok := strings.CutPrefix(uri, wrapScheme); ok {
		name, escaped, _ := strings.Cut(rest, "/")
		name, _ = url.PathUnescape(name)
		if own, err := url.PathUnescape(escaped); err == nil && c.Source(name) != nil {
			return c.Source(name), own
		}
	}
	for _, t := range r.templates {
		if t.Template != nil && strings.HasPrefix(uri, t.literal) && t.Regexp().MatchString(uri) {
			return t.source, uri
		}
	}
	for _, t := range r.templates { // servers take more than RFC 6570 gives them, such as a slash in {path}
		if t.literal != "" && strings.HasPrefix(uri, t.literal) {
			return t.source, uri
		}
	}
	return r.only, uri
}

// ListedURI returns what a backend's own URI is listed as.
func (c *Catalog) ListedURI(backend, own string) string {
	if wrapped := wrap(backend, own); c.resources().owners[wrapped] != nil {
		return wrapped
	}
	return own
}

// Lists reports whether a URI is that of a listed resource or template, or of a tool's page.
func (c *Catalog) Lists(uri string) bool { return c.resources().owners[uri] != nil }
