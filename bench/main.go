// Bench times the router beside its floors, in one run: the same work with no router, and through a relay that only
// copies bytes. It prints a Markdown table. Each round starts new processes, and a ratio is the median over the rounds.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// roles are the other programs that this binary plays.
var roles = map[string]func(args []string) error{
	"backend": runBackend,
	"web":     runWebBackend,
	"relay":   runRelay,
	"exit":    func([]string) error { return nil },
}

func main() {
	run, args := runBench, os.Args[1:]
	if len(args) > 0 && roles[args[0]] != nil {
		run, args = roles[args[0]], args[1:]
	}
	if err := run(args); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runBench(args []string) error {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	program := flags.String("bin", "bin/socratic-shell", "the `program` to time")
	rounds := flags.Int("rounds", 7, "rounds of each measure")
	window := flags.Duration("window", 60*time.Millisecond, "how long a subject works in a round, after as long to warm up")
	only := flags.String("only", "", "keep the measures whose names match this `pattern`")
	chart := flags.String("chart", "", "draw the ratios in this SVG `file`")
	_ = flags.Parse(args) // it exits on an error

	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	lab := &lab{}
	if lab.router, err = filepath.Abs(*program); err != nil {
		return err
	}
	if lab.self, err = os.Executable(); err != nil {
		return err
	}
	var rows []row
	printHeading()
	for _, m := range measures() {
		if !pattern.MatchString(m.name) {
			continue
		}
		row, err := m.run(lab, *rounds, *window)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		row.print()
		rows = append(rows, row)
	}
	if *chart != "" {
		return os.WriteFile(*chart, drawChart(rows), 0o644)
	}
	return nil
}

// A subject sets up one way of doing a measure's work, and returns a function that does it once.
type subject func(*lab) (func() (time.Duration, error), error)

// measure is a piece of work, done up to three ways. The ratio is of router to floor.
type measure struct {
	name                  string
	direct, floor, router subject // direct may be nil
	floorName             string
}

func (m measure) run(lab *lab, rounds int, window time.Duration) (row, error) {
	subjects := []subject{m.direct, m.floor, m.router}
	var times [3][]float64
	var ratios []float64
	for round := range rounds {
		for turn := range subjects {
			i := (round + turn) % len(subjects)
			if subjects[i] == nil {
				continue
			}
			took, err := lab.trial(subjects[i], window)
			if err != nil {
				return row{}, err
			}
			times[i] = append(times[i], took)
		}
		ratios = append(ratios, times[2][round]/times[1][round])
	}
	return row{m.name, m.floorName, median(times[0]), median(times[1]), median(times[2]), median(ratios)}, nil
}

// trial returns the median seconds that a subject takes.
func (l *lab) trial(s subject, window time.Duration) (float64, error) {
	defer l.clear()
	var err error
	if l.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return 0, err
	}
	work, err := s(l)
	if err != nil {
		return 0, err
	}
	var times []float64
	for range 2 { // the first pass warms up
		times = times[:0]
		for began := time.Now(); len(times) < 3 || time.Since(began) < window; {
			took, err := work()
			if err != nil {
				return 0, err
			}
			times = append(times, took.Seconds())
		}
	}
	return median(times), nil
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
