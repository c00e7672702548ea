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

// AddTables is Set for the tables of some keys that parent lacks, in that order, at the cost of one edit.
func AddTables[T any](text []byte, parent, keys []string, tables map[string]T) ([]byte, error) {
	var added []member
	for _, key := range keys {
		added = append(added, member{key, reflect.ValueOf(tables[key])})
	}
	return editKeys(text, parent, keys, func(d *document) error { return d.insert(parent, added...) })
}

// Delete removes the key or table at path, if there is one. Comments on lines of their own stay.
func Delete(text []byte, path ...string) ([]byte, error) {
	return edit(text, path, func(d *document) error { return d.delete(d.root.Get(path...)) })
}

// DeleteKeys is Delete for some keys of the table at parent, at the cost of one edit.
func DeleteKeys(text []byte, parent, keys []string) ([]byte, error) {
	return editKeys(text, parent, keys, func(d *document) error {
		var nodes []*Node
		for _, key := range keys {
			nodes = append(nodes, d.root.Get(parent...).Get(key))
		}
		return d.delete(nodes...)
	})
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

func edit(text []byte, path []string, change func(*document) error) ([]byte, error) {
	if len(path) == 0 {
		return nil, errors.New("no key to edit")
	}
	return editKeys(text, path[:len(path)-1], path[len(path)-1:], change)
}

// editKeys changes some keys of the table at parent, and has a second parser confirm that the result is TOML and
// differs nowhere else.
func editKeys(text []byte, parent, keys []string, change func(*document) error) ([]byte, error) {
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
		fmt.Sprint(without(before, parent, keys)) != fmt.Sprint(without(after, parent, keys)) { // as text, so that nan equals nan
		return nil, fmt.Errorf("%s cannot be edited safely as it is written; change it by hand", toml.Key(slices.Concat(parent, keys[:1])))
	}
	return d.text, nil
}

// without removes some keys of the table at parent, and the tables on the way that this leaves empty.
func without(table map[string]any, parent, keys []string) map[string]any {
	if len(parent) == 0 {
		for _, key := range keys {
			delete(table, key)
		}
	} else if inner, ok := table[parent[0]].(map[string]any); ok && len(without(inner, parent[1:], keys)) == 0 {
		delete(table, parent[0])
	}
	return table
}

// document is a text and its tree. Only splice and delete change them.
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
	switch node := d.root.Get(path...); {
	case node == nil:
	case node.Kind == Table && isTable(value) && len(members(value)) > 0:
		return d.setMembers(path, node, members(value))
	case node.form == assigned:
		if holds(node, value) {
			return nil
		}
		return d.splice(span{node.value, node.span.end}, inline(value))
	default:
		if err := d.delete(node); err != nil {
			return err
		}
	}
	return d.insert(path[:len(path)-1], member{path[len(path)-1], value})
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
			if err := d.delete(d.root.Get(path...).Get(old.Key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// insert gives the table at path, which it makes if need be, one new member or several that are all tables.
func (d *document) insert(path []string, added ...member) error {
	// parent is the deepest table of path that exists. holder is the deepest with a header or braces of its own.
	parent, holder, depth, holderDepth := d.root, d.root, 0, 0
	for depth < len(path) && parent.child(path[depth]) != nil {
		if parent, depth = parent.child(path[depth]), depth+1; parent.Kind != Table {
			return fmt.Errorf("%s is %s, not a table", toml.Key(path[:depth]), parent.Kind)
		}
		if parent.form == headed || parent.form == assigned {
			holder, holderDepth = parent, depth
		}
	}
	var lines, tables []string
	for _, m := range added {
		whole := append(slices.Clip(path), m.key)
		if lines = append(lines, pair(whole[holderDepth:], m.value)); isTable(m.value) {
			tables = append(tables, Format(whole, m.value.Interface()))
		}
	}
	last := lastOf(parent, func(n *Node) bool { return n.under == holder })
	wantsHeader := parent.form == implied || (last == nil || parent == d.root) && (tables != nil || depth < len(path))
	switch {
	case holder.form == assigned && last == nil:
		return d.splice(span{holder.value + 1, holder.value + 1}, " "+strings.Join(lines, ", ")+" ")
	case holder.form == assigned:
		return d.addAfter(last.span, lines...)
	case wantsHeader && tables != nil:
		return d.addTable(parent, strings.Join(tables, "\n"))
	case wantsHeader:
		return d.addTable(parent, fmt.Sprintf("[%s]\n%s", toml.Key(path), pair([]string{added[0].key}, added[0].value)))
	case last != nil:
		indent := d.indent(last.span.start)
		return d.addLine(last.span.end, indent+strings.Join(lines, "\n"+indent))
	case holder != d.root:
		return d.addLine(holder.span.end, lines[0])
	default:
		return d.splice(span{}, lines[0]+"\n")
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

// delete removes nodes, any of which may be nil, with all that is below them.
func (d *document) delete(nodes ...*Node) (err error) {
	written := appendWritten(nil, nodes)
	// From the end, so that the spans that are left stay true.
	slices.SortFunc(written, func(a, b *Node) int { return b.span.end - a.span.end })
	d.text = bytes.Clone(d.text)
	for _, n := range slices.Compact(written) {
		at := d.wholeLines(n.span)
		if n.form == headed {
			at = d.withBlankBefore(at)
		} else if n.under.form == assigned {
			at = d.withComma(n.span)
		}
		d.text = append(d.text[:at.start], d.text[at.end:]...)
	}
	d.root, err = Parse(d.text)
	return err
}

// appendWritten adds the headers and the outermost `key = value` pairs that make up nodes.
func appendWritten(written, nodes []*Node) []*Node {
	for _, n := range nodes {
		if n != nil && (n.form == headed || n.under != nil) {
			written = append(written, n)
		}
		if n != nil && n.under == nil {
			written = appendWritten(written, n.Items)
		}
	}
	return written
}
