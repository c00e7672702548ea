//go:build unix

package dashboard_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// tab is a page in a headless Chromium, driven by the DevTools protocol over a pair of pipes.
// The test fails if the page throws, or breaks its content security policy.
type tab struct {
	t        *testing.T
	to, from *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

type params = map[string]any

func openTab(t *testing.T, url string) *tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	theirIn, to, err := os.Pipe()
	must(t, err)
	from, theirOut, err := os.Pipe()
	must(t, err)
	profile := t.TempDir()
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--no-sandbox", "--disable-gpu",
		"--disable-dev-shm-usage", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-crash-reporter",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars")
	cmd.Env = []string{"HOME=" + profile, "PATH=" + os.Getenv("PATH")}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _, _ = cmd.Wait(), to.Close(), from.Close()
		mcptest.Eventually(t, "the browser has let go of its profile", func() bool { return os.RemoveAll(profile) == nil })
	})

	p := &tab{t: t, to: to, from: from, replies: bufio.NewReader(from)}
	target := p.send("Target.createTarget", params{"url": "about:blank"}).Get("targetId").Text()
	p.session = p.send("Target.attachToTarget", params{"targetId": target, "flatten": true}).Get("sessionId").Text()
	p.send("Runtime.enable", params{})
	p.send("Log.enable", params{})
	p.send("Emulation.setDeviceMetricsOverride", params{"width": 1280, "height": 860, "deviceScaleFactor": 1, "mobile": false})
	p.send("Page.navigate", params{"url": url})
	p.await("#tabs", "verview")
	return p
}

func (p *tab) send(method string, with params) mcptest.JSON {
	p.t.Helper()
	p.lastID++
	request := params{"id": p.lastID, "method": method, "params": with}
	if p.session != "" {
		request["sessionId"] = p.session
	}
	text, _ := json.Marshal(request)
	_, err := p.to.Write(append(text, 0))
	must(p.t, err)
	must(p.t, p.from.SetReadDeadline(time.Now().Add(mcptest.Patience)))
	for {
		line, err := p.replies.ReadString(0)
		must(p.t, err)
		switch message := mcptest.JSON(strings.TrimSuffix(line, "\x00")); {
		case message.Get("method").Text() == "Runtime.exceptionThrown", message.Get("params", "entry", "source").Text() == "security":
			p.t.Errorf("the page reports: %s", message)
		case message.Get("error") != "":
			p.t.Fatalf("%s: %s", method, message)
		case string(message.Get("id")) == fmt.Sprint(p.lastID):
			return message.Get("result")
		}
	}
}

// eval runs a script, with each %s filled in as a string.
func (p *tab) eval(script string, texts ...string) mcptest.JSON {
	p.t.Helper()
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i] = mcptest.Quote(text)
	}
	result := p.send("Runtime.evaluate", params{"expression": fmt.Sprintf(script, quoted...), "returnByValue": true, "awaitPromise": true})
	if thrown := result.Get("exceptionDetails"); thrown != "" {
		p.t.Fatalf("%s: %s", script, thrown)
	}
	return result.Get("result", "value")
}

// await waits until the elements of a selector show all these words between them.
func (p *tab) await(selector string, words ...string) {
	p.t.Helper()
	var text string
	defer func() {
		if p.t.Failed() {
			p.t.Logf("%s shows %.2000q", selector, text)
		}
	}()
	for _, word := range words {
		mcptest.Eventually(p.t, selector+" shows "+word, func() bool {
			text = p.eval(`[...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).map(e => e.textContent).join("\n")`, selector).Text()
			return strings.Contains(text, word)
		})
	}
}

// click waits for an element that can be pressed, and presses it with the mouse.
func (p *tab) click(selector string) {
	p.t.Helper()
	var at []mcptest.JSON
	mcptest.Eventually(p.t, selector+" can be pressed", func() bool {
		at = p.eval(`(e => {
			e?.scrollIntoView({block: "center"});
			const box = e?.getBoundingClientRect(), at = box && [box.x + box.width / 2, box.y + box.height / 2];
			return at && !e.disabled && e.contains(document.elementFromPoint(...at)) ? at : [];
		})(document.querySelector(%s))`, selector).Items()
		return len(at) == 2
	})
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		p.send("Input.dispatchMouseEvent", params{"type": kind, "x": json.RawMessage(at[0]), "y": json.RawMessage(at[1]), "button": "left", "clickCount": 1})
	}
}

func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.click(selector)
	p.eval(`document.activeElement.select()`)
	p.send("Input.insertText", params{"text": text})
}

// photograph saves the page in both colour schemes, in the folder that SCREENSHOTS names.
func (p *tab) photograph(name string) {
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		p.send("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
		var picture []byte
		must(p.t, json.Unmarshal([]byte(p.send("Page.captureScreenshot", params{}).Get("data")), &picture))
		must(p.t, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), picture, 0o600))
	}
}
