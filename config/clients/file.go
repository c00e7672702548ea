package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/jsonedit"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// maxFileSize leaves room for Claude Code's file, which some releases let grow to tens of megabytes.
const maxFileSize = 256 << 20

// A file is a settings file in JSON or TOML, and the edits made to it in memory. Both kinds are read as JSON.
type file struct {
	path           string
	raw            []byte // as read; nil if it is missing
	isTOML         bool
	parseJSON      func([]byte) (*jsonedit.Document, error)
	toml           []byte             // its text, if it is TOML
	doc            *jsonedit.Document // the text if it is JSON, else its values; empty if it could not be read
	needed, edited bool
	err            error // the first fault in reading or editing it
}

// readRaw returns a file's bytes, which are nil only if it is missing.
func readRaw(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err == nil && !info.Mode().IsRegular(): // a cloned repository may link to a device or a pipe, which never ends
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return textfile.ReadRaw(path, maxFileSize)
}

func openFile(path string) *file {
	raw, err := readRaw(path)
	f := parseFile(path, raw, filepath.Ext(path) == ".toml")
	f.err = cmp.Or(err, f.err)
	return f
}

func parseFile(path string, raw []byte, isTOML bool) *file {
	return (&file{path: path, raw: raw, isTOML: isTOML, parseJSON: jsonedit.Parse}).load()
}

// parse reads a version of the changed file. Setup took that file, so it must give it back however it has grown.
func (c change) parse(raw []byte) *file {
	return (&file{path: c.path, raw: raw, isTOML: c.isTOML(), parseJSON: jsonedit.ParseAnySize}).load()
}

func (f *file) load() *file {
	f.update(textfile.UTF8(f.raw), nil)
	if f.doc == nil {
		f.doc, _ = jsonedit.Parse(nil)
	}
	return f
}

// update replaces the file's text.
func (f *file) update(text []byte, err error) {
	asJSON := text
	if f.isTOML && err == nil {
		var root *tomledit.Node
		if root, err = tomledit.Parse(text); err == nil {
			f.toml = text
			asJSON, err = root.MarshalJSON()
		}
	}
	if err == nil {
		var doc *jsonedit.Document
		if doc, err = f.parseJSON(asJSON); err == nil {
			f.doc = doc
		}
	}
	f.fail(err)
}

func (f *file) fail(err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("%s: %w", f.path, err)
	}
}

// bytes returns the file with its edits, in the encoding that it had.
func (f *file) bytes() []byte {
	if !f.edited {
		return f.raw
	}
	text := f.toml
	if !f.isTOML {
		text = f.doc.Bytes()
	}
	raw, err := textfile.EncodeLike(f.raw, text)
	f.fail(err)
	return raw
}

// A node is a place in a file, whether or not there is a value.
type node struct {
	file *file
	path []string
}

func (f *file) at(path ...string) node { return node{f, path} }

func (n node) at(path ...string) node { return node{n.file, slices.Concat(n.path, path)} }

func (n node) raw() json.RawMessage { return n.file.doc.Get(n.path...) }

func (n node) exists() bool { return n.file.doc.Has(n.path...) }

// keys returns the names in an object, in the file's order and each once.
func (n node) keys() []string { return distinct(n.file.doc.Keys(n.path...)) }

// read returns the value at n. What is missing or of another type is zero.
func read[T any](n node) T { return decode[T](n.raw()) }

func decode[T any](raw []byte) (value T) {
	if raw == nil {
		return value
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// same reports whether two values are the same JSON, whatever the order of their keys.
func same(a, b any) bool {
	plain := func(value any) (decoded any) {
		raw, _ := json.Marshal(value)
		_ = json.Unmarshal(raw, &decoded)
		return decoded
	}
	return reflect.DeepEqual(a, b) || reflect.DeepEqual(plain(a), plain(b))
}

func (n node) set(value any) { n.setAfter(value, "") }

// setAfter is set. In JSON, a new member goes right after the sibling of that name.
func (n node) setAfter(value any, sibling string) {
	f := n.file
	if n.exists() && same(n.raw(), value) {
		return
	}
	f.edited = true
	if !f.isTOML {
		f.fail(f.doc.SetAfter(n.path, value, sibling))
		return
	}
	if raw, ok := value.(json.RawMessage); ok {
		value = decode[any](raw)
	}
	f.update(tomledit.Set(f.toml, value, n.path...))
}

// add appends an item to a list that lacks it. In TOML the item is a string.
func (n node) add(item any) {
	f := n.file
	if slices.ContainsFunc(read[[]any](n), func(old any) bool { return same(old, item) }) {
		return
	}
	f.edited = true
	if f.isTOML {
		f.update(tomledit.AddItem(f.toml, fmt.Sprint(item), n.path...))
	} else {
		f.fail(f.doc.Append(n.path, item))
	}
}

// copyKeys gives an object some members that it lacks, each after the sibling that it follows in from.
func (n node) copyKeys(from node, keys []string) {
	tables, siblings := map[string]any{}, from.keys()
	var together []string // since each edit of TOML reads the whole file
	for _, key := range keys {
		if value := from.at(key).raw(); n.file.isTOML && value[0] == '{' {
			together, tables[key] = append(together, key), decode[any](value)
		} else {
			n.at(key).setAfter(value, siblings[max(slices.Index(siblings, key)-1, 0)])
		}
	}
	if len(together) > 0 {
		n.file.edited = true
		n.file.update(tomledit.AddTables(n.file.toml, n.path, together, tables))
	}
}

func (n node) deleteKeys(keys ...string) {
	f := n.file
	if !slices.ContainsFunc(keys, func(key string) bool { return n.at(key).exists() }) {
		return
	}
	f.edited = true
	if f.isTOML {
		f.update(tomledit.DeleteKeys(f.toml, n.path, keys))
		return
	}
	for _, key := range keys {
		f.doc.Delete(n.at(key).path)
	}
}

// files holds each file that has been opened, so that all edits to one are made together.
type files map[string]*file

// open returns a file without which the work in hand cannot be done.
func (all files) open(path string) *file {
	f := all.peek(path)
	f.needed = true
	return f
}

// peek returns a file that may as well be unreadable, unless it gets edited.
func (all files) peek(path string) *file {
	if all[path] == nil {
		all[path] = openFile(path)
	}
	return all[path]
}

// fault returns what is wrong with the files that matter.
func (all files) fault() error {
	var errs []error
	for _, path := range sortedKeys(all) {
		switch f := all[path]; {
		case f.edited && f.err == nil:
			errs = append(errs, home.CheckWritable(path))
		case f.edited || f.needed:
			errs = append(errs, f.err)
		}
	}
	return errors.Join(errs...)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// distinct returns the items in their order, each once.
func distinct(items []string) []string {
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
