package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Limits far above any config. The parser recurses, and takes some hundred bytes for each value.
const (
	maxDepth  = 1000
	maxValues = 2_000_000
)

// Document is a JSON object, with the text around and within it.
type Document struct {
	root    hujson.Value
	newline string
	unit    string // one level of indentation; "" in a file that is all on one line

	indexes map[*hujson.Object]map[string]int // of the large objects that have been searched since their members last changed
}

// Parse reads a JSON object. A text with nothing but space and comments counts as an empty one.
func Parse(text []byte) (*Document, error) { return parse(text, maxValues) }

// ParseAnySize is Parse with no limit on the number of values.
func ParseAnySize(text []byte) (*Document, error) { return parse(text, len(text)) }

func parse(text []byte, maxValues int) (*Document, error) {
	if err := checkSize(text, maxValues); err != nil {
		return nil, err
	}
	d := &Document{newline: "\n", unit: "  ", indexes: map[*hujson.Object]map[string]int{}}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	// The parser wants a line end after a last comment; Bytes takes it off again.
	root, err := hujson.Parse(append(slices.Clip(text), '\n'))
	if err != nil {
		var blank error
		if root, blank = hujson.Parse(append(slices.Clip(text), "\n{}"+d.newline+"\n"...)); blank != nil {
			reason := strings.TrimPrefix(err.Error(), "hujson: ")
			if place, _, ok := strings.Cut(reason, "invalid literal"); ok { // the literal may be a secret
				reason = place + `not a JSON value; text goes in "double quotes", with each \ doubled`
			}
			return nil, errors.New(reason)
		}
		root.BeforeExtra = root.BeforeExtra[:len(text)]
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			root.BeforeExtra = append(root.BeforeExtra, d.newline...)
		}
	}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("the file holds no JSON object")
	}
	if len(object.Members) > 0 {
		d.unit, _ = indentOf(object.Members[len(object.Members)-1].Name.BeforeExtra)
	}
	d.root = root
	return d, nil
}

// checkSize passes over strings and comments: one pasted terminal log has thousands of brackets that never close.
func checkSize(text []byte, maxValues int) error {
	depth, values := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			if depth++; depth > maxDepth {
				return fmt.Errorf("nested more than %d deep; look for brackets that do not close", maxDepth)
			}
			fallthrough
		case ',':
			if values++; values > maxValues {
				return fmt.Errorf("holds more than %d values; check that it is the right file, or clear the history in it", maxValues)
			}
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			end := "\n"
			if bytes.HasPrefix(text[i:], []byte("/*")) {
				end = "*/"
			}
			_, rest, _ := bytes.Cut(text[min(i+2, len(text)):], []byte(end))
			i = len(text) - len(rest) - 1
		}
	}
	return nil
}

// Bytes returns the document's text.
func (d *Document) Bytes() []byte {
	return bytes.TrimSuffix(d.root.Pack(), []byte("\n"))
}

// Get returns the value at path as standard JSON, or nil if there is none.
func (d *Document) Get(path ...string) json.RawMessage {
	found, _ := d.find(path)
	if found == nil {
		return nil
	}
	value := found.Clone()
	value.Minimize()
	return value.Pack()
}

// Has reports whether there is a value at path.
func (d *Document) Has(path ...string) bool {
	found, _ := d.find(path)
	return found != nil
}

// Keys returns the names in the object at path, in the file's order.
func (d *Document) Keys(path ...string) []string {
	var keys []string
	if object := d.object(path); object != nil {
		for _, member := range object.Members {
			keys = append(keys, nameOf(member))
		}
	}
	return keys
}

// Set gives path a value, and makes the objects that lead to it. A new member goes last.
func (d *Document) Set(path []string, value any) error {
	return d.SetAfter(path, value, "")
}

// SetAfter is Set, but a new member goes right after its sibling of that name, if it has one.
func (d *Document) SetAfter(path []string, value any, sibling string) error {
	if old, indent := d.find(path); old != nil {
		rendered, err := d.render(value, indent)
		if err == nil {
			old.Value = rendered
		}
		return err
	}
	parentPath, name := path[:len(path)-1], path[len(path)-1]
	parent, indent := d.find(parentPath)
	if parent == nil || parent.Value.Kind() == 'n' {
		return d.Set(parentPath, map[string]any{name: value})
	}
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%s is not an object", strings.Join(parentPath, "."))
	}
	at := len(object.Members)
	if i := d.lastIndex(object, sibling); i >= 0 && sibling != "" {
		at = i + 1
	}
	member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}}
	if d.unit != "" {
		member.Value.BeforeExtra = hujson.Extra(" ")
	}
	restore := members(object).keepComma()
	member.Name.BeforeExtra, indent = d.makeRoom(members(object), at, indent)
	var err error
	if member.Value.Value, err = d.render(value, indent); err != nil {
		return err
	}
	object.Members = slices.Insert(object.Members, at, member)
	delete(d.indexes, object)
	restore(members(object))
	return nil
}

// Append adds a value to the end of the array at path, which it makes if need be.
func (d *Document) Append(path []string, value any) error {
	found, indent := d.find(path)
	if found == nil || found.Value.Kind() == 'n' {
		return d.Set(path, []any{value})
	}
	array, ok := found.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not a list", strings.Join(path, "."))
	}
	var element hujson.Value
	restore := elements(array).keepComma()
	element.BeforeExtra, indent = d.makeRoom(elements(array), len(array.Elements), indent)
	var err error
	if element.Value, err = d.render(value, indent); err != nil {
		return err
	}
	array.Elements = append(array.Elements, element)
	restore(elements(array))
	return nil
}

// Delete removes the member at path, if there is one. The comments around it stay.
func (d *Document) Delete(path []string) {
	object := d.object(path[:len(path)-1])
	for object != nil {
		i := d.lastIndex(object, path[len(path)-1])
		if i < 0 {
			break
		}
		restore := members(object).keepComma()
		members(object).closeGap(i)
		object.Members = slices.Delete(object.Members, i, i+1)
		delete(d.indexes, object)
		restore(members(object))
	}
}

// inline stands for the indentation of a value that shares its line with others, and so is written on that line.
const inline = "-"

// find returns the value at path, and the indentation of its line.
func (d *Document) find(path []string) (value *hujson.Value, indent string) {
	value = &d.root
	for _, name := range path {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return nil, ""
		}
		i := d.lastIndex(object, name)
		if i < 0 {
			return nil, ""
		}
		value = &object.Members[i].Value
		if own, ok := indentOf(object.Members[i].Name.BeforeExtra); ok {
			indent = own
		} else {
			indent = inline
		}
	}
	return value, indent
}

func (d *Document) object(path []string) *hujson.Object {
	found, _ := d.find(path)
	if found == nil {
		return nil
	}
	object, _ := found.Value.(*hujson.Object)
	return object
}

// lastIndex finds the member that counts: of two with one name, JavaScript takes the last.
func (d *Document) lastIndex(object *hujson.Object, name string) int {
	const many = 32
	if len(object.Members) < many {
		for i, member := range slices.Backward(object.Members) {
			if nameOf(member) == name {
				return i
			}
		}
		return -1
	}
	if d.indexes[object] == nil {
		d.indexes[object] = make(map[string]int, len(object.Members))
		for i, member := range object.Members {
			d.indexes[object][nameOf(member)] = i
		}
	}
	if i, ok := d.indexes[object][name]; ok {
		return i
	}
	return -1
}

func nameOf(member hujson.ObjectMember) string {
	literal := member.Name.Value.(hujson.Literal)
	if !bytes.ContainsRune(literal, '\\') {
		return string(literal[1 : len(literal)-1])
	}
	return literal.String()
}

func (d *Document) render(value any, indent string) (hujson.ValueTrimmed, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if d.unit != "" && indent != inline {
		encoder.SetIndent(indent, d.unit)
	}
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline)))
	return parsed.Value, err
}
