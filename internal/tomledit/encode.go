package tomledit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Format returns a table as text under its [header], one line a key. The table is a map, or a struct with toml tags whose
// zero fields are left out.
func Format(path []string, table any) string {
	var text strings.Builder
	fmt.Fprintf(&text, "[%s]\n", toml.Key(path))
	for _, pair := range pairs(reflect.ValueOf(table)) {
		text.WriteString(pair + "\n")
	}
	return text.String()
}

func isTable(value reflect.Value) bool {
	return value.Kind() == reflect.Struct || value.Kind() == reflect.Map
}

// concrete looks through pointers and interfaces.
func concrete(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

type member struct {
	key   string
	value reflect.Value
}

// members returns those of a struct in their order, or of a map sorted.
func members(table reflect.Value) (members []member) {
	if table = concrete(table); table.Kind() == reflect.Map {
		for key, value := range table.Seq2() {
			members = append(members, member{key.String(), value})
		}
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
		return members
	}
	for field, value := range table.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "" && key != "-" && !value.IsZero() {
			members = append(members, member{key, value})
		}
	}
	return members
}

func pairs(table reflect.Value) (pairs []string) {
	for _, m := range members(table) {
		pairs = append(pairs, pair([]string{m.key}, m.value))
	}
	return pairs
}

func pair(key []string, value reflect.Value) string {
	return toml.Key(key).String() + " = " + inline(value)
}

// inline returns a value on one line. One that TOML cannot hold comes out empty, which the check after each edit refuses.
func inline(value reflect.Value) string {
	switch value = concrete(value); {
	case !value.IsValid():
		return ""
	case isTable(value):
		if pairs := pairs(value); len(pairs) > 0 {
			return "{ " + strings.Join(pairs, ", ") + " }"
		}
		return "{}"
	case value.Kind() == reflect.Slice:
		items := make([]string, value.Len())
		for i := range items {
			items[i] = inline(value.Index(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		line, _ := toml.Marshal(map[string]any{"v": value.Interface()})
		return strings.TrimSuffix(strings.TrimPrefix(string(line), "v = "), "\n")
	}
}
