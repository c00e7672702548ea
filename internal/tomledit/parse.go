package tomledit

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Kind is the type of a value, in the words of an error message.
type Kind string

// The kinds of value.
const (
	Table   Kind = "a table"
	Array   Kind = "a list"
	String  Kind = "a string"
	Bool    Kind = "true or false"
	Integer Kind = "a whole number"
	Float   Kind = "a fraction"
	Time    Kind = "a date or time"
)

// maxDepth bounds the nesting of tables and lists.
const maxDepth = 64

// Node is a value. A table is the same node whether it was written inline, under a header or with dotted keys.
type Node struct {
	Key   string // "" for the root and for an item of a list
	Kind  Kind
	Text  string  // a string's value, or any other scalar as written
	Items []*Node // of a table or list, in the order written
	Line  int     // where it is first named, from 1

	form  form
	index map[string]*Node // Items by key, once there are many

	// Where it stands in the text. A node that is only a part of a longer key has no span.
	span  span  // `key = value`, a scalar in a list, or the last key of a [header]
	value int   // where the value of `key = value` starts
	under *Node // the table whose header or braces hold `key = value`
}

type span struct{ start, end int }

// form is how a node came to be, which decides what may be added to it later.
type form int

const (
	assigned form = iota // key = value, or an item of such a value
	headed               // [key], or one [[key]]
	implied              // [key.more]
	dotted               // key.more = value
	repeated             // the list of all [[key]]
)

// SyntaxError says why a document is not TOML. It quotes no value.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Get returns the node at a path of keys below n, or nil. n may be nil.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		if n == nil || n.Kind != Table {
			return nil
		}
		n = n.child(key)
	}
	return n
}

func (n *Node) child(key string) *Node {
	if n.index != nil {
		return n.index[key]
	}
	for _, item := range n.Items {
		if item.Key == key {
			return item
		}
	}
	return nil
}

func (n *Node) add(item *Node) *Node {
	const many = 16
	n.Items = append(n.Items, item)
	if n.index != nil {
		n.index[item.Key] = item
	} else if n.Kind == Table && len(n.Items) == many {
		n.index = make(map[string]*Node)
		for _, item := range n.Items {
			n.index[item.Key] = item
		}
	}
	return item
}

// Parse returns the root table of a document. Its error is a *SyntaxError.
func Parse(text []byte) (*Node, error) {
	p := parser{text: text, line: 1}
	p.Reset(text)
	root := &Node{Kind: Table, Line: 1, form: headed}
	section := root
	for p.NextExpression() {
		var err error
		if expression := p.Expression(); expression.Kind == unstable.KeyValue {
			err = p.assign(section, expression, 0)
		} else {
			section, err = p.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := p.Error(); err != nil {
		if cause, ok := errors.AsType[*unstable.ParserError](err); ok {
			p.reach(min(cap(text)-cap(cause.Highlight), len(bytes.TrimRight(text, "\r\n"))))
			if r, size := utf8.DecodeRune(text[p.offset:]); size > 1 { // pasted from a web page; the parser would name its first byte
				return nil, p.errorf("unexpected %#U; outside a string, use plain quotes and spaces", r)
			}
		}
		return nil, p.errorf("%v", err)
	}
	return root, nil
}

type parser struct {
	unstable.Parser
	text   []byte
	offset int // the furthest place reached
	line   int // the line of offset
}

func (p *parser) reach(offset int) int {
	if offset > p.offset {
		p.line += bytes.Count(p.text[p.offset:offset], []byte("\n"))
		p.offset = offset
	}
	return p.line
}

func (p *parser) errorf(format string, args ...any) error {
	return &SyntaxError{p.line, fmt.Sprintf(format, args...)}
}

func (p *parser) twice(first *Node) error {
	return p.errorf("%q is already defined on line %d; keep one of the two", first.Key, first.Line)
}

func (p *parser) tooDeep() error {
	return p.errorf("nested more than %d levels deep; look for brackets that do not close", maxDepth)
}

// descend follows all but the last part of a key from table, making tables of the given form on the way.
func (p *parser) descend(table *Node, expression *unstable.Node, made form) (parent *Node, last *unstable.Node, err error) {
	keys := expression.Key()
	for depth := 0; keys.Next(); depth++ {
		last = keys.Node()
		p.reach(int(last.Raw.Offset))
		if keys.IsLast() {
			break
		}
		next := table.child(string(last.Data))
		switch {
		case depth == maxDepth:
			return nil, nil, p.tooDeep()
		case next == nil:
			next = table.add(&Node{Key: string(last.Data), Kind: Table, Line: p.line, form: made})
		case next.form == assigned, made == dotted && next.form != dotted:
			return nil, nil, p.twice(next)
		case next.form == repeated:
			next = next.Items[len(next.Items)-1]
		}
		table = next
	}
	return table, last, nil
}

func (p *parser) header(root *Node, expression *unstable.Node) (*Node, error) {
	parent, key, err := p.descend(root, expression, implied)
	if err != nil {
		return nil, err
	}
	node := parent.child(string(key.Data))
	isNew := node == nil
	if isNew {
		node = parent.add(&Node{Key: string(key.Data), Kind: Table, Line: p.line, form: implied})
	}
	switch list := expression.Kind == unstable.ArrayTable; {
	case list && (isNew || node.form == repeated):
		node.Kind, node.form = Array, repeated
		node = node.add(&Node{Kind: Table, Line: p.line})
	case list || node.form != implied:
		return nil, p.twice(node)
	}
	node.form = headed
	node.span = span{p.offset, spanOf(key).end}
	return node, nil
}

func (p *parser) assign(table *Node, expression *unstable.Node, depth int) error {
	parent, key, err := p.descend(table, expression, dotted)
	if err != nil {
		return err
	}
	if first := parent.child(string(key.Data)); first != nil {
		return p.twice(first)
	}
	node := parent.add(&Node{Key: string(key.Data), under: table})
	node.span = spanOf(expression)
	node.value = len(p.text) - len(bytes.TrimLeft(p.text[spanOf(key).end:], " \t="))
	return p.fill(node, expression.Value(), depth)
}

func (p *parser) fill(node *Node, value *unstable.Node, depth int) error {
	node.Line = p.reach(int(value.Raw.Offset))
	if depth == maxDepth {
		return p.tooDeep()
	}
	switch value.Kind {
	case unstable.InlineTable:
		node.Kind = Table
		for items := value.Children(); items.Next(); {
			if err := p.assign(node, items.Node(), depth+1); err != nil {
				return err
			}
		}
		return nil
	case unstable.Array:
		node.Kind = Array
		for items := value.Children(); items.Next(); {
			item := items.Node()
			if err := p.fill(node.add(&Node{span: spanOf(item)}), item, depth+1); err != nil {
				return err
			}
		}
		return nil
	case unstable.String:
		node.Kind = String
	case unstable.Bool:
		node.Kind = Bool
	case unstable.Integer:
		node.Kind = Integer
	case unstable.Float:
		node.Kind = Float
	default:
		node.Kind = Time
	}
	node.Text = string(value.Data)
	return nil
}

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }
