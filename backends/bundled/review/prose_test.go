package review

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestProse(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"## Why\r\none\ntwo\n\n---\n> a\n> - b", "<h2>Why</h2><p>one\ntwo</p><hr><blockquote><p>a</p><ul><li><p>b</p></li></ul></blockquote>"},
		{"Steps:\n3. a\n   - b\n\n4. c\n- d\n\ne", `<p>Steps:</p><ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol><ul><li><p>d</p></li></ul><p>e</p>`},
		{"- a\n  ```\n  x\n\n   y\n  ```", "<ul><li><p>a</p><pre>x\n\n y</pre></li></ul>"},
		{"So:\n| a | b |\n|:--|--:|\n| ~~c~~ | `d\\|e` |", "<p>So:</p><table><tr><th>a</th><th>b</th></tr><tr><td><s>c</s></td><td><code>d|e</code></td></tr></table>"},
		{"**a *b* `*c*`** and **d**, _e_", "<p><strong>a <em>b</em> <code>*c*</code></strong> and <strong>d</strong>, <em>e</em></p>"},
		{"``a`b`` \\*c\\*", "<p><code>a`b</code> *c*</p>"},
		{"__init__.py, max_body_size, 2*3*4, *.go and *.md", "<p>__init__.py, max_body_size, 2*3*4, *.go and *.md</p>"},
		{"<!-- hidden --> List<T> &amp;", "<p>&lt;!-- hidden --&gt; List&lt;T&gt; &amp;amp;</p>"},
		{"(https://example.com/a_b_c).", `<p>(<a href="https://example.com/a_b_c">https://example.com/a_b_c</a>).</p>`},
		{`[a](https://example.com/"(x)) [b](file:///etc) ![c](https://example.com/c.png)`, `<p><a href="https://example.com/&#34;(x)">a</a> b c</p>`},
		{"```\"><b>\n<i>", "<pre>&lt;i&gt;</pre>"},
		{"a\u202eb", "<p>a\ufffdb</p>"},
	} {
		if got := string(prose(c[0])); got != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestProseIsAlwaysWellFormedAndInert(t *testing.T) {
	t.Parallel()
	pieces := rapid.SliceOfN(rapid.SampledFrom(strings.Split(
		"\n,\n\n, ,\t,a,é,*,**,_,`,```,~~,\\,[,](,),!,|,|-|,- ,1. ,> ,# ,<img ,\",&,https://,javascript:", ",")), 0, 60)
	elements := strings.Fields("div p h2 hr pre span blockquote ul ol li table tr th td strong em s code a")
	for seed := range 2000 {
		markdown := strings.Join(pieces.Example(seed), "")
		decoder := xml.NewDecoder(strings.NewReader("<div>" + strings.ReplaceAll(string(prose(markdown)), "<hr>", "<hr/>") + "</div>"))
		for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
			start, ok := token.(xml.StartElement)
			if err != nil || ok && (!slices.Contains(elements, start.Name.Local) || len(start.Attr) > 1 ||
				start.Name.Local == "a" && !strings.HasPrefix(start.Attr[0].Value, "https://")) {
				t.Fatalf("%q became %s: %v", markdown, prose(markdown), err)
			}
		}
	}
}
