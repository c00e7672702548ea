package footprint

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheProgramsUnchangedPagesAreGivenUp(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 77 /bin/program
Anonymous:             0 kB
00500000-00600000 r--p 00100000 fe:00 77 /bin/program
Anonymous:             0 kB
00600000-00700000 r--p 00200000 fe:00 77 /bin/program
Anonymous:            64 kB
00700000-00800000 rw-p 00300000 fe:00 77 /bin/program
Anonymous:             0 kB
00800000-00900000 r--s 00000000 fe:00 78 /var/data
Anonymous:             0 kB
00900000-00a00000 ---p 00000000 00:00 0
Anonymous:             0 kB
`
	if got, want := cleanRanges(strings.NewReader(smaps), 0x400010), []mapping{{0x400000, 0x500000, 77}, {0x500000, 0x600000, 77}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	if got := cleanRanges(strings.NewReader(smaps), 0x900010); got != nil {
		t.Errorf("code that is in no file gave %x", got)
	}
	Trim() // and the program goes on
}
