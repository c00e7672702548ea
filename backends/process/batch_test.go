package process

import "testing"

func TestBatchArgumentsStayText(t *testing.T) {
	for arg, want := range map[string]string{
		`-y`:             `-y`,
		`@scope/pkg@1.0`: `@scope/pkg@1.0`,
		``:               `""`,
		`two words`:      `"two words"`,
		`a&calc`:         `"a&calc"`,
		`"&calc&"`:       `"""&calc&"""`,
		`%PATH%`:         `"%%cd:~,%PATH%%cd:~,%"`,
		`C:\my dir\`:     `"C:\my dir\\"`,
		`a\"b`:           `"a\\""b"`,
		`k=v`:            `"k=v"`,
	} {
		got, err := batchCommandLine(`C:\n js\npx.cmd`, []string{arg})
		if want = `cmd.exe /d /e:on /v:off /s /c ""C:\n js\npx.cmd" ` + want + `"`; got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", arg, got, err, want)
		}
	}
	if line, err := batchCommandLine("npx.cmd", []string{"a\ncalc"}); err == nil {
		t.Errorf("a line break passed: %s", line)
	}
}
