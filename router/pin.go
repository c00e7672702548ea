package router

import (
	"fmt"
	"sync"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// approval returns the baseline that the session holds an offer against, or nil if the backend is not pinned.
// To approve an upgrade takes nothing from a session that still has the tools which were approved before. r.mu is held.
func (sl *slot) approval(offer *catalog.Offer) *catalog.Baseline {
	approved := sl.source.approved
	if sl.judged.Tools != nil && sl.judged.Tools.Digest == offer.Digest {
		approved = approved.Keeping(sl.judged.Approved, offer)
	}
	sl.judged = catalog.Source{Tools: offer, Approved: approved}
	return approved
}

// judgeLive brings up to date what a call that has waited is held against. r.mu is held.
func (sl *slot) judgeLive() {
	if offer := sl.live[catalog.ToolsHalf]; offer != nil {
		sl.latest.Store(&catalog.Source{Tools: offer, Approved: sl.approval(offer)})
	}
}

// approvalFile returns where a pinned backend's baseline is.
func (r *Router) approvalFile(def *config.Backend) string {
	return catalog.BaselineOf(r.Config(), def).Path
}

// remotePin is the pin of a session that comes through the broker. That session holds tools back itself, but hears of a
// process's new tools a moment after the broker does.
type remotePin struct {
	file catalog.BaselineFile

	mu       sync.Mutex
	approved *catalog.Baseline
}

// holds reports whether a tool is held back. A nil remotePin holds none.
func (p *remotePin) holds(tool *catalog.Item) bool {
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.approved == nil || p.approved.Holds(tool) { // it may have been approved since
		p.approved = p.file.Load()
	}
	return p.approved.Holds(tool)
}

func heldBack(tool *catalog.Entry) error {
	name := tool.Source.Def.Name
	return fmt.Errorf("%s was not called: backend %q is pinned, and this tool is new or has changed. "+
		"The user can read the change and accept it with `socratic-shell approve %s`", tool.Name, name, name)
}
