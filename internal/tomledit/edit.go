package tomledit

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Set gives the key at path a value: a scalar, a slice, or a table as Format takes it. A key that exists is changed where it
// stands. A new one follows its siblings and their style.
func Set(text []byte, value any, path ...string) ([]byte, error) {
	return edit(text, path, func(d *document) error { return d.set(path, concrete(reflect.ValueOf(value))) })
}

// Delete removes the key or table at path, if there is one. Comments on lines of their own stay.
func Delete(text []byte, path ...string) ([]byte, error) {
	return edit(text, path, func(d *document) error { return d.delete(path) })
}

// AddItem adds a string to the end of the list at path, unless it is there. A missing list is made.
func AddItem(text []byte, item string, path ...string) ([]byte, error) {
	return edit(text, path, func(d *document) error {
		list := d.root.Get(path...)
		switch {
		case list == nil:
			return d.set(path, reflect.ValueOf([]string{item}))
		case list.Kind != Array || slices.ContainsFunc(list.Items, func(n *Node) bool { return n.Kind != String }):
			return fmt.Errorf("%s is not a list of strings", toml.Key(path))
		case slices.ContainsFunc(list.Items, func(n *Node) bool { return n.Text == item }):
			return nil
		case len(list.Items) == 0:
			return d.splice(span{list.value + 1, list.value + 1}, inline(reflect.ValueOf(item)))
		default:
			return d.addAfter(list.Items[len(list.Items)-1].span, inline(reflect.ValueOf(item)))
		}
	})
}

// RemoveItem removes a string from the list at path, wherever it occurs there.
func RemoveItem(text []byte, item string, path ...string) ([]byte, error) {
	return edit(text, path, func(d *document) error {
		for list := d.root.Get(path...); list != nil && list.Kind == Array; list = d.root.Get(path...) {
			i := slices.IndexFunc(list.Items, func(n *Node) bool { return n.Kind == String && n.Text == item })
			if i < 0 {
				break
			}
			if err := d.splice(d.withComma(list.Items[i].span), ""); err != nil {
				return err
			}
		}
		return nil
	})
}

// edit makes a change at path, and has a second parser confirm that the result is TOML and differs nowhere else.
func edit(text []byte, path []string, change func(*document) error) ([]byte, error) {
	if len(path) == 0 {
		return nil, errors.New("no key to edit")
	}
	root, err := Parse(text)
	if err != nil {
		return nil, err
	}
	d := &document{text, root}
	if err := change(d); err != nil || bytes.Equal(text, d.text) {
		return text, err
	}
	var before, after map[string]any
	if toml.Unmarshal(text, &before) != nil || toml.Unmarshal(d.text, &after) != nil ||
		fmt.Sprint(without(before, path)) != fmt.Sprint(without(after, path)) { // as text, so that nan equals nan
		return nil, fmt.Errorf("%s cannot be edited safely as it is written; change it by hand", toml.Key(path))
	}
	return d.text, nil
}

// without removes path from table, and the tables on the way that this leaves empty.
func without(table map[string]any, path []string) map[string]any {
	if inner, ok := table[path[0]].(map[string]any); len(path) == 1 || ok && len(without(inner, path[1:])) == 0 {
		delete(table, path[0])
	}
	return table
}

// document is a text and its tree. Only splice changes them.
type document struct {
	text []byte
	root *Node
}

func (d *document) splice(at span, with string) (err error) {
	if bytes.Contains(d.text, []byte("\r\n")) {
		with = strings.ReplaceAll(with, "\n", "\r\n")
	}
	d.text = slices.Concat(d.text[:at.start], []byte(with), d.text[at.end:])
	d.root, err = Parse(d.text)
	return err
}

func (d *document) set(path []string, value reflect.Value) error {
	node := d.root.Get(path...)
	switch {
	case node == nil:
		return d.insert(path, value)
	case node.Kind == Table && isTable(value) && len(members(value)) > 0:
		return d.setMembers(path, node, members(value))
	case node.form == assigned:
		if holds(node, value) {
			return nil
		}
		return d.splice(span{node.value, node.span.end}, inline(value))
	}
	if err := d.delete(path); err != nil {
		return err
	}
	return d.insert(path, value)
}

// holds reports whether node has this value already, however it is spelt.
func holds(node *Node, value reflect.Value) bool {
	wanted, err := Parse([]byte(pair([]string{"v"}, value)))
	return err == nil && equal(node, wanted.Items[0])
}

func equal(a, b *Node) bool {
	return a.Kind == b.Kind && a.Text == b.Text &&
		slices.EqualFunc(a.Items, b.Items, func(a, b *Node) bool { return a.Key == b.Key && equal(a, b) })
}

// setMembers changes a table a key at a time, which keeps the comments in it.
func (d *document) setMembers(path []string, table *Node, members []member) error {
	for _, m := range members {
		if err := d.set(append(slices.Clip(path), m.key), concrete(m.value)); err != nil {
			return err
		}
	}
	for _, old := range table.Items {
		if !slices.ContainsFunc(members, func(m member) bool { return m.key == old.Key }) {
			if err := d.delete(append(slices.Clip(path), old.Key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *document) insert(path []string, value reflect.Value) error {
	// parent is the deepest table of path that exists. holder is the deepest with a header or braces of its own.
	parent, holder, depth, holderDepth := d.root, d.root, 0, 0
	for next := parent.child(path[0]); next != nil; next = parent.child(path[depth]) {
		if parent, depth = next, depth+1; parent.Kind != Table {
			return fmt.Errorf("%s is %s, not a table", toml.Key(path[:depth]), parent.Kind)
		}
		if parent.form == headed || parent.form == assigned {
			holder, holderDepth = parent, depth
		}
	}
	line := pair(path[holderDepth:], value)
	last := lastOf(parent, func(n *Node) bool { return n.under == holder })
	wantsHeader := parent.form == implied || (last == nil || parent == d.root) && (isTable(value) || depth < len(path)-1)
	switch {
	case holder.form == assigned && last == nil:
		return d.splice(span{holder.value + 1, holder.value + 1}, " "+line+" ")
	case holder.form == assigned:
		return d.addAfter(last.span, line)
	case wantsHeader && isTable(value):
		return d.addTable(parent, Format(path, value.Interface()))
	case wantsHeader:
		return d.addTable(parent, fmt.Sprintf("[%s]\n%s", toml.Key(path[:len(path)-1]), pair(path[len(path)-1:], value)))
	case last != nil:
		return d.addLine(last.span.end, d.indent(last.span.start)+line)
	case holder != d.root:
		return d.addLine(holder.span.end, line)
	default:
		return d.splice(span{}, line+"\n")
	}
}

// lastOf returns the matching node below table that ends last in the text, or nil.
func lastOf(table *Node, match func(*Node) bool) (last *Node) {
	for _, item := range table.Items {
		for _, n := range []*Node{item, lastOf(item, match)} {
			if n != nil && match(n) && (last == nil || n.span.end > last.span.end) {
				last = n
			}
		}
	}
	return last
}

// addTable puts a table after the last one below parent, or else at the end.
func (d *document) addTable(parent *Node, table string) error {
	table = strings.TrimSuffix(table, "\n")
	if len(d.text) == 0 {
		return d.splice(span{}, table+"\n")
	}
	at := len(d.text) - 1
	if parent != d.root && lastOf(parent, func(n *Node) bool { return n.form == headed }) != nil {
		at = d.pastComments(lastOf(parent, func(*Node) bool { return true }).span.end)
	}
	return d.addLine(at, "\n"+table)
}

func (d *document) delete(path []string) error {
	for node := d.root.Get(path...); node != nil; node = d.root.Get(path...) {
		// From the end, since a header that went before its keys would hand them to the table above.
		last := lastOf(&Node{Items: []*Node{node}}, func(n *Node) bool { return n.form == headed || n.under != nil })
		at := d.wholeLines(last.span)
		if last.form == headed {
			at = d.withBlankBefore(at)
		} else if last.under.form == assigned {
			at = d.withComma(last.span)
		}
		if err := d.splice(at, ""); err != nil {
			return err
		}
	}
	return nil
}
