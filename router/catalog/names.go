package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

const (
	// maxName leaves an AI tool room for its own prefix within the 64 characters that model APIs allow.
	maxName  = 43
	hashSize = 6

	// OwnPrefix begins the names of the entries of [tools], and of the router's own tools.
	OwnPrefix = "socratic_shell_"
)

// In search mode these tools stand for the backends'. There are two callers because a client approves by name:
// letting one run unasked must not let through a tool that changes things.
const (
	SearchTool     = OwnPrefix + "search_tools"
	ReadOnlyCaller = OwnPrefix + "call_read_only_tool"
	AnyCaller      = OwnPrefix + "call_tool"
)

// Name returns what a backend's tool or prompt is listed as, unless another has the same name.
func Name(prefix, own string) string { return fit(join(prefix, own)) }

// RouteName returns what an entry of [tools] is listed as.
func RouteName(name string) string { return fit(OwnPrefix + name) }

// MayName reports whether a listed name could be that of a tool of a backend with this prefix.
func MayName(prefix, listed string) bool {
	start := plain(join(prefix, ""))
	return strings.HasPrefix(listed, start[:min(len(start), maxName-hashSize-1)])
}

func join(prefix, own string) string {
	if prefix == "" {
		return own
	}
	return prefix + "__" + own
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

func fit(whole string) string {
	name := plain(whole)
	if len(name) > maxName {
		return hashed(name, whole)
	}
	return name
}

func hashed(name, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return name[:min(len(name), maxName-hashSize-1)] + "_" + hex.EncodeToString(sum[:hashSize/2])
}

// claim is a wish for a name.
type claim struct {
	whole   string // the name before it was made to fit
	backend string
	own     bool // the router's, or an entry of [tools]
}

// rank orders the claims to one name: the router's own, then one that needed no change, then the rest.
func (c claim) rank(name string) int {
	rank := 0
	if c.own {
		rank += 2
	}
	if c.whole == name {
		rank++
	}
	return rank
}

// assign returns a name for each claim. Of several claims to one name, only one that outranks all others gets it,
// so the result does not depend on which backend was heard from first.
func assign(claims []claim) []string {
	type best struct{ rank, claims int }
	names, contest := make([]string, len(claims)), make(map[string]best, len(claims))
	for i, c := range claims {
		names[i] = fit(c.whole)
		switch rank, top := c.rank(names[i]), contest[names[i]]; {
		case rank > top.rank:
			contest[names[i]] = best{rank, 1}
		case rank == top.rank:
			contest[names[i]] = best{rank, top.claims + 1}
		}
	}
	for i, c := range claims {
		if contest[names[i]] == (best{c.rank(names[i]), 1}) {
			continue
		}
		for try := 0; ; try++ {
			name := hashed(names[i], c.backend+"\x00"+c.whole+"\x00"+strconv.Itoa(try))
			if _, taken := contest[name]; !taken {
				names[i], contest[name] = name, best{}
				break
			}
		}
	}
	return names
}
