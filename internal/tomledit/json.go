package tomledit

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// MarshalJSON returns the value as JSON, with keys in the order written and times as strings.
func (n *Node) MarshalJSON() ([]byte, error) {
	switch n.Kind {
	case Table:
		members := make([]string, len(n.Items))
		for i, item := range n.Items {
			value, err := item.MarshalJSON()
			if err != nil {
				return nil, err
			}
			key, _ := json.Marshal(item.Key) // a string always encodes
			members[i] = string(key) + ":" + string(value)
		}
		return []byte("{" + strings.Join(members, ",") + "}"), nil
	case Array:
		return json.Marshal(append([]*Node{}, n.Items...))
	case Bool:
		return []byte(n.Text), nil
	case Integer:
		number, err := strconv.ParseInt(n.Text, 0, 64)
		if err != nil {
			return nil, fmt.Errorf("the number on line %d does not fit in 64 bits", n.Line)
		}
		return json.Marshal(number)
	case Float:
		number, err := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64)
		if err != nil {
			return nil, fmt.Errorf("the number on line %d is out of range", n.Line)
		}
		return json.Marshal(number)
	default:
		return json.Marshal(n.Text)
	}
}
