// Package usage keeps count of tool calls across sessions: which tool, when, how long, how large, and whether it failed.
// It never sees arguments or results.
//
// A Recorder only adds to numbers in memory while a call ends, and appends them to a file that all processes share once
// a second. A Reader sums those files up. Metrics gives one process's own counts to Prometheus.
package usage
