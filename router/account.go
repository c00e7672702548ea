package router

import "time"

// Record is a tool call that has ended. It holds no arguments and no result.
type Record struct {
	Backend string
	Tool    string // as listed
	Began   time.Time
	Took    time.Duration
	Failed  bool
	Size    int // of the result, in bytes
}

// Usage sums up one session's tool calls to one backend.
type Usage struct {
	Calls  int           `json:"calls"`
	Errors int           `json:"errors"`
	Took   time.Duration `json:"-"`
}

// account counts a call that has had its reply. Session.mu is held, so a session that closes on that reply waits for this.
func (c *call) account(failed bool, size int) {
	if c.slot == nil || c.tool == nil {
		return
	}
	record := Record{c.tool.Source.Def.Name, c.tool.Name, c.began, time.Since(c.began), failed, size}
	usage := &c.slot.usage
	usage.Calls++
	usage.Took += record.Took
	if failed {
		usage.Errors++
	}
	if report := c.session.router.options.Record; report != nil {
		report(record)
	}
}
