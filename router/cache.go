package router

import (
	"crypto/sha256"
	"math"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const (
	maxCache  = 16 << 20 // bytes of results that one session keeps of one backend
	entryCost = 512      // what an entry is counted as, beside its result
)

// resultCache holds results of read-only tools for cache_ttl. Session.mu guards it, and the zero value is empty.
type resultCache struct {
	results *simplelru.LRU[cacheKey, cachedResult]
	size    int
	epoch   int // rises when another tool's call begins or ends: a result from across that is not kept
}

type cacheKey [sha256.Size]byte

type cachedResult struct {
	reply   *wire.Message
	from    wire.Revision
	expires time.Time
}

// cacheTicket is a call's part in the cache. The zero value has none.
type cacheTicket struct {
	key    *cacheKey // set if its result may be kept
	writes bool
	epoch  int
}

func (rc *resultCache) clear() { *rc = resultCache{epoch: rc.epoch + 1} }

// fromCache answers a call from the cache if it can, and reports whether it did.
func (c *call) fromCache(sl *slot) bool {
	s, params, ticket := c.session, c.request().Body, &c.cacheAs
	writes := !c.tool.ReadOnly
	var key *cacheKey
	if !writes && params.Get("inputResponses") == nil && params.Get("requestState") == nil {
		key = new(cacheKey(sha256.Sum256(append(wire.Quote(c.tool.Key+"\x00"+c.client.Kind), wire.Canonical(params.Get("arguments"))...))))
	}
	var hit cachedResult
	s.mu.Lock()
	c.slot, *ticket = sl, cacheTicket{key, writes, sl.cache.epoch}
	ticket.drop(sl)
	if key != nil && sl.cache.results != nil {
		hit, _ = sl.cache.results.Get(*key)
	}
	s.mu.Unlock()
	if !time.Now().Before(hit.expires) {
		return false
	}
	c.finish(hit.reply.Clone(), hit.from)
	return true
}

// drop empties the cache if the call may have changed something. Session.mu is held.
func (t *cacheTicket) drop(sl *slot) {
	if t.writes {
		sl.cache.clear()
	}
}

// cacheResult keeps a reply if it may be kept.
func (c *call) cacheResult(reply *wire.Message, from wire.Revision, restarted bool) {
	if c.cacheAs.key == nil {
		return
	}
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	rc := &c.slot.cache
	if restarted {
		rc.clear()
	}
	asked := c.wasAsked || c.bridge != nil || reply.NeedsInput()
	if rc.epoch != c.cacheAs.epoch || asked || reply.Error != nil || wire.IsTrue(reply.Body.Get("isError")) || reply.Size() > maxCache/4 {
		return
	}
	if rc.results == nil {
		rc.results, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, old cachedResult) { rc.size -= old.reply.Size() + entryCost })
	}
	rc.results.Remove(*c.cacheAs.key)
	kept := reply.Clone()
	rc.results.Add(*c.cacheAs.key, cachedResult{kept, from, time.Now().Add(c.tool.Source.Def.CacheTTL)})
	for rc.size += kept.Size() + entryCost; rc.size > maxCache; {
		rc.results.RemoveOldest()
	}
}
