package review

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestProse(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"## Why\r\n> **a** ~~b~~", "<h2>Why</h2><blockquote><p><strong>a</strong> <del>b</del></p></blockquote>"},
		{"3. a\n   ```go\n   var x\n   ```", `<ol start="3"><li>a<pre><span class="k">var</span> x</pre></li></ol>`},
		{"| a |\n|---|\n| `d\\|e` |", "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td><code>d|e</code></td></tr></tbody></table>"},
		{"max_body_size, *.go and *.md", "<p>max_body_size, *.go and *.md</p>"},
		{"<!-- hidden --> List<T> <std::vector>", "<p>&lt;!-- hidden --&gt; List&lt;T&gt; &lt;std::vector&gt;</p>"},
		{"[hidden]: text", "<p>[hidden]: text</p>"},
		{"(https://example.com/a_b_c). git@example.com", `<p>(<a href="https://example.com/a_b_c">https://example.com/a_b_c</a>). git@example.com</p>`},
		{`[a](https://example.com/"(x)) [b](file:///etc) ![c](https://example.com/c.png)`, `<p><a href="https://example.com/%22(x)">a</a> b c</p>`},
		{"```\"><b>\n<i>", "<pre>&lt;i&gt;</pre>"},
		{"a\u202eb&#x202e;", "<p>a\ufffdb\ufffd</p>"},
	} {
		if got, err := prose(c[0]); strings.ReplaceAll(string(got), "\n", "") != c[1] || err != nil {
			t.Errorf("%q:\n got %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

func TestATableOfMillionsOfCellsStaysText(t *testing.T) {
	t.Parallel()
	markdown := strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + strings.Repeat("\na", 1000)
	if got, err := prose(markdown); err != nil || len(got) > 2*len(markdown) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestProseIsAlwaysWellFormedAndInert(t *testing.T) {
	t.Parallel()
	pieces := rapid.SliceOfN(rapid.SampledFrom(strings.Split(
		"\n,\n\n, ,\t,a,é,*,**,_,`,```,~~,\\,[,](,),!,|,|-|,- ,1. ,> ,# ,<img ,\",&,https://,javascript:", ",")), 0, 60)
	for seed := range 2000 {
		wantInert(t, strings.Join(pieces.Example(seed), ""))
	}
}
