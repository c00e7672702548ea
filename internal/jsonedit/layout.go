package jsonedit

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// A layout is the space and comments inside an object or an array.
type layout struct {
	gaps     []*hujson.Extra // before each item, and last before the closing bracket
	trailing *hujson.Extra   // between the last item and a trailing comma; points to nil without one, is nil without items
}

func members(object *hujson.Object) (l layout) {
	for i := range object.Members {
		l.gaps, l.trailing = append(l.gaps, &object.Members[i].Name.BeforeExtra), &object.Members[i].Value.AfterExtra
	}
	l.gaps = append(l.gaps, &object.AfterExtra)
	return l
}

func elements(array *hujson.Array) (l layout) {
	for i := range array.Elements {
		l.gaps, l.trailing = append(l.gaps, &array.Elements[i].BeforeExtra), &array.Elements[i].AfterExtra
	}
	l.gaps = append(l.gaps, &array.AfterExtra)
	return l
}

// keepComma returns a function that gives the edited container a trailing comma only if this one has it.
func (l layout) keepComma() func(edited layout) {
	had := l.trailing != nil && *l.trailing != nil
	return func(edited layout) {
		switch {
		case edited.trailing == nil:
		case had && *edited.trailing == nil:
			*edited.trailing = hujson.Extra{}
		case !had:
			end := edited.gaps[len(edited.gaps)-1]
			*end, *edited.trailing = slices.Concat(*edited.trailing, *end), nil
		}
	}
}

// makeRoom prepares for a new item at an index, in a container that starts on a line indented by outer.
// It returns what goes before the item, and the indentation of the item's line.
func (d *Document) makeRoom(l layout, at int, outer string) (before hujson.Extra, indent string) {
	if d.unit == "" {
		return nil, ""
	}
	next := l.gaps[at]
	switch {
	case at > 0:
		var ownLine bool
		if indent, ownLine = indentOf(*l.gaps[at-1]); !ownLine {
			return hujson.Extra(" "), inline
		}
	case outer == inline:
		return nil, inline
	default:
		indent = outer + d.unit
		if !bytes.ContainsRune(*next, '\n') {
			*next = slices.Concat(bytes.TrimRight(*next, " "), []byte(d.newline+outer))
		}
	}
	// A comment at the end of the line above stays on that line.
	if line, _, ended := bytes.Cut(*next, []byte("\n")); ended && !bytes.Contains(line, []byte("/*")) {
		before = bytes.TrimSuffix(line, []byte("\r")) // a CR by itself ends no comment
		*next = (*next)[len(before):]
	}
	return slices.Concat(before, []byte(d.newline+indent)), indent
}

// closeGap hands the comments before an item that is about to go to whatever follows it.
func (l layout) closeGap(i int) {
	gap, next := *l.gaps[i], l.gaps[i+1]
	comments := bytes.TrimRight(gap, " \t\r\n")
	last := i == len(l.gaps)-2
	switch {
	case bytes.HasPrefix(*next, []byte("\n")) || bytes.HasPrefix(*next, []byte("\r\n")):
		*next = slices.Concat(comments, *next)
	case len(comments) > 0 || !last:
		*next = slices.Concat(gap, bytes.TrimLeft(*next, " "))
	}
}

// indentOf returns the space at the start of the last line of a gap, and whether the gap starts a line at all.
func indentOf(gap hujson.Extra) (string, bool) {
	i := bytes.LastIndexByte(gap, '\n')
	if i < 0 {
		return "", false
	}
	line := gap[i+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]), true
}
