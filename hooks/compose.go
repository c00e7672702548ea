package hooks

import "strings"

// section is items under a heading. With no item it is not shown.
type section struct {
	heading string
	items   []item // the most important first
}

// item is a text that is shown whole or not at all.
type item struct {
	text  string
	brief func(room int) string // if not nil, what to show where text does not fit
}

// compose joins as many items as fit in limit bytes. Each section first gets an even share, so that none crowds out
// another; what is left over goes to the earlier ones.
func compose(sections []section, limit int) string {
	texts := make([]string, len(sections))
	filled := 0
	for _, s := range sections {
		filled += min(len(s.items), 1)
	}
	left := limit
	for i, s := range sections {
		texts[i] = s.within(limit / max(filled, 1))
		left -= len(texts[i])
	}
	for i, s := range sections {
		left += len(texts[i])
		texts[i] = s.within(left)
		left -= len(texts[i])
	}
	return strings.TrimSpace(strings.Join(texts, ""))
}

// within returns the section with those of its items that fit in room bytes, and a blank line.
func (s section) within(room int) string {
	room -= len(s.heading) + len("\n\n")
	var body strings.Builder
	for i, item := range s.items {
		free := room - body.Len() - len("\n")
		text := strings.ToValidUTF8(item.text, "\uFFFD")
		if len(text) > free && item.brief != nil {
			text = strings.ToValidUTF8(item.brief(free/(len(s.items)-i)), "") // and leave those that follow as much
		}
		if text != "" && len(text) <= free {
			body.WriteString(text + "\n")
		}
	}
	if body.Len() == 0 {
		return ""
	}
	return s.heading + "\n" + body.String() + "\n"
}

// shortened returns an item that is cut if it must be, at the end of a line where it has one.
func shortened(text string) item {
	const mark = " […]"
	return item{text, func(room int) string {
		start := text[:min(max(room-len(mark), 0), len(text))]
		if end := strings.LastIndexByte(start, '\n'); end > len(start)/2 {
			start = start[:end]
		}
		if len(start) < 100 {
			return ""
		}
		return start + mark
	}}
}
