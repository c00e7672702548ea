package catalog

import (
	"maps"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
)

// Saved is what is kept of one half of a backend's lists. It is never changed.
type Saved struct {
	Time time.Time     `json:"time"` // when the backend last confirmed it
	Eras backends.Eras `json:"eras"`
	// Full is what a client with every capability is offered. Outdated says that the backend has changed since.
	Full     *Offer `json:"full"`
	Outdated bool   `json:"outdated,omitzero"`
	// Kinds holds what each kind of client was last offered, or nil where that was Full.
	Kinds map[string]*Offer `json:"kinds,omitempty"`
}

const (
	maxAge     = 7 * 24 * time.Hour // then the lists are read again, in the background
	confirmAge = 24 * time.Hour     // a run that changes nothing is written down only this often
)

// For returns the offer to a kind of client, or nil from a nil Saved.
func (s *Saved) For(kind string) *Offer {
	if s == nil {
		return nil
	}
	if offer := s.Kinds[kind]; offer != nil {
		return offer
	}
	return s.Full
}

// IsStale reports whether the offer to a kind of client should be read again.
func (s *Saved) IsStale(kind string) bool {
	return time.Since(s.Time) > maxAge || s.Outdated && s.Kinds[kind] == nil
}

// With returns s with what a backend has just offered to a kind of client; full says that it had every capability.
// It returns s itself if there is nothing new.
func (s *Saved) With(offer *Offer, kind string, full bool, eras backends.Eras) *Saved {
	if s == nil || full && offer.Digest != s.Full.Digest {
		// With nothing else known, any client's list is better than none.
		return &Saved{Time: time.Now(), Eras: eras, Full: offer}
	}
	next := *s
	next.Time, next.Eras = time.Now(), eras
	_, known := s.Kinds[kind]
	switch {
	case full:
		next.Outdated = false
		if time.Since(s.Time) > maxAge {
			next.Kinds = nil
		}
	case !known || offer.Digest != s.For(kind).Digest:
		// A shorter list on a first meeting is put down to the client. Any other difference is the backend's doing.
		next.Kinds = map[string]*Offer{}
		if known || !offer.within(s.Full) {
			next.Outdated = true
		} else {
			maps.Copy(next.Kinds, s.Kinds)
		}
		next.Kinds[kind] = offer
		if offer.Digest == s.Full.Digest {
			next.Kinds[kind], next.Outdated = nil, false
		}
		return &next
	}
	if next.Outdated == s.Outdated && eras == s.Eras && time.Since(s.Time) < confirmAge {
		return s
	}
	return &next
}
