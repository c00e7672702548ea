package usage

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// FuzzFiles holds that whatever a file has come to hold, it can be summed up, and a call that is added to it counts.
func FuzzFiles(f *testing.F) {
	now := time.Now().UTC()
	f.Add(encode([]Tally{{Time: now, Tool: "a", Calls: 1, Micros: 7}, {Time: now.Add(time.Hour), Calls: 3, Slowest: 9, Buckets: [len(bounds) + 1]int64{1, 2}}}))
	f.Add([]byte(`{"time":"0001-01-01T00:00:00Z","calls":1}` + "\n" + `{"time":"9999-01-01T00:00:00Z","calls":2,"micros":-1}` + "\n" + `{"calls":`))
	home := f.TempDir()
	stored := filesOf(home)
	f.Fuzz(func(t *testing.T, text []byte) {
		if os.MkdirAll(filepath.Dir(stored.current), 0o700) != nil || os.WriteFile(stored.current, text[:min(len(text), maxFileSize/2)], 0o600) != nil {
			t.Fatal("cannot write the file")
		}
		if err := stored.append([]Tally{{Time: now, Tool: "last", Calls: 1}}); err != nil {
			t.Fatal(err)
		}
		tallies, err := readTallies(stored.current)
		if err != nil || len(tallies) == 0 || tallies[len(tallies)-1].Tool != "last" {
			t.Fatalf("read %v, %v", tallies, err)
		}
		encode(fold(tallies, now))
		if _, err := json.Marshal(NewReader(home).Summary(Day)); err != nil {
			t.Fatal(err)
		}
	})
}
