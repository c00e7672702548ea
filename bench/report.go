package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

// row is a measure's outcome. Times are in seconds.
type row struct {
	name, floorName              string
	direct, floor, router, ratio float64
}

func printHeading() {
	fmt.Println("| measure | direct | floor | which is | router | router / floor |\n|---|--:|--:|---|--:|--:|")
}

func (r row) print() {
	fmt.Printf("| %s | %s | %s | %s | %s | %.2f |\n", r.name, showTime(r.direct), showTime(r.floor), r.floorName, showTime(r.router), r.ratio)
}

func showTime(seconds float64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds < 0.9995e-3:
		return fmt.Sprintf("%.3g µs", seconds*1e6)
	}
	return fmt.Sprintf("%.3g ms", seconds*1e3)
}

// drawChart returns a bar for each ratio, on a scale that doubles, with the floor at one.
func drawChart(rows []row) []byte {
	const left, step, top, line = 400.0, 64.0, 36, 20
	x := func(ratio float64) float64 { return left + step*(1+math.Log2(min(max(ratio, 0.5), 16))) }
	height := top + line*len(rows) + 8
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="%d" font-family="sans-serif" font-size="12">`+"\n", height)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="#fff"/><text x="12" y="22" font-weight="bold">Time through the router, as a multiple of its floor</text>`)
	for ratio := 0.5; ratio <= 16; ratio *= 2 {
		fmt.Fprintf(&svg, `<path d="M%.0f 28V%d" stroke="#ddd"/><text x="%.0f" y="22" text-anchor="middle" fill="#666">%g×</text>`+"\n", x(ratio), height, x(ratio), ratio)
	}
	for i, r := range rows {
		y, from, to := top+line*i, min(x(1), x(r.ratio)), max(x(1), x(r.ratio))
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" text-anchor="end">%s <tspan fill="#888">/ %s</tspan></text>`, left-8, y+11, html.EscapeString(r.name), r.floorName)
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="14" fill="#3572b0"/><text x="%.1f" y="%d">%.2f</text>`+"\n", from, y, max(to-from, 1), to+5, y+11, r.ratio)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
