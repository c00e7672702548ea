package tomledit

import (
	"bytes"
	"strings"
)

// These methods find the lines, commas and spaces around a span, so that an edit reads as if made by hand.

func (d *document) lineStart(at int) int { return bytes.LastIndexByte(d.text[:at], '\n') + 1 }

// nextLine returns the start of the line after the one that holds at, or the end of the text.
func (d *document) nextLine(at int) int {
	if i := bytes.IndexByte(d.text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(d.text)
}

// beforeBreak steps back over a line break that ends at at.
func (d *document) beforeBreak(at int) int {
	return len(bytes.TrimSuffix(bytes.TrimSuffix(d.text[:at], []byte("\n")), []byte("\r")))
}

func (d *document) skip(at int, set string) int {
	return len(d.text) - len(bytes.TrimLeft(d.text[at:], set))
}

func (d *document) is(at int, b byte) bool { return 0 <= at && at < len(d.text) && d.text[at] == b }

func (d *document) indent(at int) string {
	start := d.lineStart(at)
	return string(d.text[start:d.skip(start, " \t")])
}

func (d *document) startsLine(at int) bool { return d.skip(d.lineStart(at), " \t") == at }

func (d *document) endsLine(at int) bool {
	at = d.skip(at, " \t\r")
	return d.is(at, '\n') || d.is(at, '#')
}

// addLine adds a line after the one that holds at. A text that lacked a final line break still does.
func (d *document) addLine(at int, line string) error {
	end := d.beforeBreak(d.nextLine(at))
	return d.splice(span{end, end}, "\n"+line)
}

// pastComments moves at down over the comment lines that follow it, unless they lead into a header.
func (d *document) pastComments(at int) int {
	for last := at; ; {
		next := d.skip(d.nextLine(last), " \t")
		switch {
		case d.is(next, '#'):
			last = next
		case d.is(next, '['):
			return at
		default:
			return last
		}
	}
}

// addAfter adds items after another in brackets or braces, each on a line of its own if that one has.
func (d *document) addAfter(last span, items ...string) error {
	comma := d.skip(last.end, " \t")
	if d.startsLine(last.start) && d.is(comma, ',') && d.endsLine(comma+1) {
		indent := d.indent(last.start)
		return d.addLine(comma, indent+strings.Join(items, ",\n"+indent)+",")
	}
	return d.splice(span{last.end, last.end}, ", "+strings.Join(items, ", "))
}

func (d *document) wholeLines(s span) span {
	s = span{d.lineStart(s.start), d.nextLine(s.end)}
	if !d.is(s.end-1, '\n') {
		s.start = d.beforeBreak(s.start)
	}
	return s
}

// withBlankBefore widens whole lines by the empty line above them, if there is one.
func (d *document) withBlankBefore(s span) span {
	if before := d.beforeBreak(s.start); d.is(before-1, '\n') || before < s.start && !d.is(s.end-1, '\n') {
		s.start = before
	}
	return s
}

// withComma widens an item in brackets or braces by one of the commas beside it.
func (d *document) withComma(s span) span {
	after := d.skip(s.end, " \t\r\n")
	for d.is(after, '#') {
		after = d.skip(d.nextLine(after), " \t\r\n")
	}
	hasComma := d.is(after, ',')
	if hasComma {
		s.end = after + 1
	}
	before := len(bytes.TrimRight(d.text[:s.start], " \t"))
	switch {
	case d.startsLine(s.start) && d.endsLine(s.end):
		return d.wholeLines(s)
	case !hasComma && d.is(before-1, ','):
		return span{before - 1, s.end}
	case !hasComma && d.is(before-1, '{'):
		return span{before, d.skip(s.end, " \t")}
	default:
		return span{s.start, d.skip(s.end, " \t")}
	}
}
