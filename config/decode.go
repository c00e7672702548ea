package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/socratic-shell/socratic-shell/internal/spell"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// Error is a fault at a place in a config file. It shows no secret.
type Error struct {
	File string
	Line int    // zero if unknown
	Key  string // dotted; "" if the file is not TOML at all
	Err  error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ":" + strconv.Itoa(e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// maxFaults is how many faults of one table are reported. A file with more is most likely no config at all.
const maxFaults = 10

// A layer is one parsed file. A config is the user's layer, and perhaps a project's over it.
type layer struct {
	name string // for errors
	dir  string // what its relative paths start from
	root *tomledit.Node
}

// decoder fills a file from layers. A later layer adds to the tables of an earlier one and replaces its other values.
type decoder struct {
	layer *layer
	path  []string // the keys that lead to the node at hand

	owners      map[string]*layer // by backend: the last layer that gave it a binary or url
	badBackends map[string]error
}

func newDecoder() decoder {
	return decoder{owners: map[string]*layer{}, badBackends: map[string]error{}}
}

func (d *decoder) errorf(at *tomledit.Node, format string, args ...any) error {
	return &Error{d.layer.name, at.Line, strings.Join(d.path, "."), fmt.Errorf(format, args...)}
}

func (d *decoder) want(node *tomledit.Node, kind tomledit.Kind, example string) error {
	if node.Kind == kind {
		return nil
	}
	return d.errorf(node, "must be %s%s, not %s", kind, example, node.Kind)
}

func (d *decoder) decode(node *tomledit.Node, into reflect.Value) error {
	switch target := into.Addr().Interface().(type) {
	case *map[string]Entry:
		return d.backends(node, target)
	case *routeEntry:
		if node.Kind == tomledit.String {
			target.Backend = node.Text
			return nil
		}
	case *json.RawMessage:
		var err error
		if *target, err = node.MarshalJSON(); err != nil {
			return d.errorf(node, "%v", err)
		}
		return d.want(node, tomledit.Table, "")
	case *string:
		*target = node.Text
		return d.want(node, tomledit.String, " in quotes")
	case *bool:
		*target = node.Text == "true"
		return d.want(node, tomledit.Bool, " without quotes")
	case *int:
		base := 10 // so that "010" is ten
		if node.Kind == tomledit.Integer {
			base = 0
		}
		n, err := strconv.ParseInt(node.Text, base, 32)
		if err != nil || n < 0 {
			return d.errorf(node, "must be a whole number from 0 to %d", math.MaxInt32)
		}
		*target = int(n)
		return nil
	}
	switch into.Kind() {
	case reflect.Pointer:
		value := reflect.New(into.Type().Elem())
		if err := d.decode(node, value.Elem()); err != nil {
			return err
		}
		into.Set(value)
		return nil
	case reflect.Slice:
		return d.list(node, into)
	case reflect.Map:
		return d.mapping(node, into)
	default:
		return d.table(node, into)
	}
}

// lenient decodes a value that may be written without quotes, as in PORT = 8080.
func (d *decoder) lenient(node *tomledit.Node, into reflect.Value) error {
	if into.Kind() == reflect.String && node.Text != "" {
		into.SetString(node.Text)
		return nil
	}
	return d.decode(node, into)
}

// below runs decode with key added to the path.
func (d *decoder) below(key string, decode func() error) error {
	d.path = append(d.path, key)
	defer func() { d.path = d.path[:len(d.path)-1] }()
	return decode()
}

func (d *decoder) list(node *tomledit.Node, into reflect.Value) error {
	if err := d.want(node, tomledit.Array, " in [brackets]"); err != nil {
		return err
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Items), len(node.Items)))
	for i, item := range node.Items {
		if err := d.lenient(item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(node *tomledit.Node, into reflect.Value) error {
	if err := d.want(node, tomledit.Table, ""); err != nil {
		return err
	}
	if into.IsNil() {
		into.Set(reflect.MakeMapWithSize(into.Type(), len(node.Items)))
	}
	var errs []error
	for _, item := range node.Items {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := d.below(item.Key, func() error { return d.lenient(item, value) }); err != nil {
			if errs = append(errs, err); len(errs) == maxFaults {
				break
			}
		}
		into.SetMapIndex(reflect.ValueOf(item.Key), value)
	}
	return errors.Join(errs...)
}

func (d *decoder) table(node *tomledit.Node, into reflect.Value) error {
	if err := d.want(node, tomledit.Table, ""); err != nil {
		return err
	}
	fields := fieldsOf(into.Type())
	var errs []error
	var set uint64 // a bit for each field
	for _, item := range node.Items {
		if len(errs) == maxFaults {
			break
		}
		key := strings.ToLower(item.Key)
		field, ok := fields[key]
		switch {
		case !ok:
			errs = append(errs, d.errorf(item, "unknown key %q%s", item.Key, keyHint(key, fields)))
		case set&(1<<field.Index[0]) != 0 && item.Kind != tomledit.Table:
			errs = append(errs, d.errorf(item, "%s is set twice, in different letter case; keep one", key))
		default:
			set |= 1 << field.Index[0]
			if err := d.below(key, func() error { return d.field(item, field, into.FieldByIndex(field.Index)) }); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}

func (d *decoder) field(node *tomledit.Node, field key, into reflect.Value) error {
	if field.unit != "" {
		return d.lenient(node, into) // the unit's parser has the better error
	}
	if err := d.decode(node, into); err != nil || field.enum == nil {
		return err
	}
	value := strings.ToLower(node.Text)
	if !slices.Contains(field.enum, value) {
		return d.errorf(node, "%q is not one of its values%s", node.Text, spell.Hint(value, field.enum))
	}
	into.SetString(value)
	return nil
}

// backends keeps each entry's faults to itself. An entry with a binary or url replaces an earlier layer's whole, so that
// the secrets meant for one program never go to another.
func (d *decoder) backends(node *tomledit.Node, into *map[string]Entry) error {
	if err := d.want(node, tomledit.Table, ""); err != nil {
		return err
	}
	if *into == nil {
		*into = make(map[string]Entry, len(node.Items))
	}
	for _, item := range node.Items {
		name := item.Key
		entry, exists := (*into)[name]
		if !exists || d.owners[name] != d.layer && (find(item, "binary") != nil || find(item, "url") != nil) {
			entry, d.owners[name] = Entry{}, d.layer
			delete(d.badBackends, name)
		}
		if err := d.below(name, func() error { return d.table(item, reflect.ValueOf(&entry).Elem()) }); err != nil {
			d.badBackends[name] = err
		}
		(*into)[name] = entry
	}
	return nil
}

// find returns the node at a path, preferring keys in the same letter case, or nil.
func find(node *tomledit.Node, path ...string) *tomledit.Node {
	if exact := node.Get(path...); exact != nil || len(path) == 0 {
		return exact
	}
	for _, item := range node.Items {
		if strings.EqualFold(item.Key, path[0]) {
			if found := find(item, path[1:]...); found != nil {
				return found
			}
		}
	}
	return nil
}

// key is a field of one of the types in file.go.
type key struct {
	reflect.StructField
	unit string
	enum []string
}

var keysByType sync.Map

func fieldsOf(table reflect.Type) map[string]key {
	if keys, ok := keysByType.Load(table); ok {
		return keys.(map[string]key)
	}
	keys := make(map[string]key, table.NumField())
	for field := range table.Fields() {
		k := key{StructField: field, unit: field.Tag.Get("unit")}
		if enum := field.Tag.Get("enum"); enum != "" {
			k.enum = strings.Split(enum, ",")
		}
		keys[field.Tag.Get("toml")] = k
	}
	keysByType.Store(table, keys)
	return keys
}

// keyHint knows what other programs call our keys, as no spelling check would.
func keyHint(wrong string, fields map[string]key) string {
	ours := map[string]string{
		"command": "binary", "cmd": "binary", "arguments": "args", "environment": "env", "disabled": "enabled",
		"mcpservers": "backends", "mcp_servers": "backends", "servers": "backends",
	}[wrong]
	if _, ok := fields[ours]; ok {
		wrong = ours
	}
	return spell.Hint(wrong, slices.Collect(maps.Keys(fields)))
}
