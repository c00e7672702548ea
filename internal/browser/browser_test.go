package browser

import (
	"fmt"
	"os"
	"testing"
)

func TestAddressStaysOneWord(t *testing.T) {
	variable := "first --new-tab" + string(os.PathListSeparator) + "second --url=%s -q"
	got := fmt.Sprintf("%q", commands(variable, "https://a/?b=%s c;d"))
	if want := `[["first" "--new-tab" "https://a/?b=%s c;d"] ["second" "--url=https://a/?b=%s c;d" "-q"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
