package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// parser reads the values of one table and gathers their faults. Its errors quote no value, as one may come from a variable.
type parser struct {
	loader *loader
	path   []string // of the table
	errs   []error
}

// fail records err, which may be nil, against a key of the table.
func (p *parser) fail(key string, err error) {
	if err != nil {
		p.errs = append(p.errs, p.loader.at(err, append(slices.Clone(p.path), key)...))
	}
}

// duration reads a span of time. Zero is allowed only where it is the default, and means off.
func (p *parser) duration(key, text string, byDefault time.Duration) time.Duration {
	if text == "" {
		return byDefault
	}
	d, err := time.ParseDuration(squeeze(text))
	switch {
	case err != nil || d < 0:
		p.fail(key, errors.New(`must be a span of time with its unit, such as "500ms", "30s", "5m" or "1h30m"`))
	case d == 0 && byDefault != 0:
		p.fail(key, fmt.Errorf("must be more than zero; leave it out for %v", byDefault))
	}
	return d
}

func (p *parser) size(key, text string) int64 {
	if text == "" {
		return 0
	}
	n, err := humanize.ParseBytes(squeeze(text))
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") { // "1,5GB" could be either number
		p.fail(key, errors.New(`must be a size, such as "100KB", "512MB" or "1.5GiB"`))
		return 0
	}
	return int64(n)
}

func (p *parser) rate(key, text string) Rate {
	if text == "" {
		return Rate{}
	}
	count, span, _ := strings.Cut(squeeze(text), "/")
	switch span {
	case "s", "sec", "second", "m", "min", "minute", "h", "hour":
		span = "1" + span[:1]
	case "d", "day":
		span = "24h"
	}
	calls, badCount := strconv.Atoi(count)
	per, badSpan := time.ParseDuration(span)
	if badCount != nil || badSpan != nil || calls <= 0 || per <= 0 {
		p.fail(key, errors.New(`must be calls in a span of time, such as "10/s", "100/m" or "5/30s"`))
		return Rate{}
	}
	return Rate{calls, per}
}

func (p *parser) filter(allow, deny []string) Filter {
	p.globs("allow", allow)
	p.globs("deny", deny)
	return Filter{allow, deny}
}

func (p *parser) globs(key string, patterns []string) {
	for i, pattern := range patterns {
		if _, err := compile(pattern); err != nil {
			p.fail(key, fmt.Errorf("item %d is not a glob: %w", i+1, err))
		}
	}
}

// squeeze makes "512 MB" and "5M" read like "512mb" and "5m".
func squeeze(text string) string { return strings.ToLower(strings.ReplaceAll(text, " ", "")) }
