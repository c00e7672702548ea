package bot

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// metrics has no label that a user or a model can choose.
type metrics struct {
	events, tokens         *prometheus.CounterVec
	turns, requests, calls *prometheus.HistogramVec
	running                prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) *metrics {
	const namespace = "socratic_bot"
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	timer := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.05, 3, 9)
		return factory.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, labels)
	}
	return &metrics{
		events:   counter("events_total", "Events from Slack, by what became of them.", "outcome"),
		tokens:   counter("model_tokens_total", "Tokens that the model read, read from its cache, or wrote.", "kind"),
		turns:    timer("turn_seconds", "The time from taking up a question to its last message.", "outcome"),
		requests: timer("model_request_seconds", "The time for one reply of the model, with the SDK's retries.", "outcome"),
		calls:    timer("tool_call_seconds", "The time for one tool call, with any wait for approval.", "tool", "outcome"),
		running:  factory.NewGauge(prometheus.GaugeOpts{Namespace: namespace, Name: "turns_running", Help: "Questions being answered."}),
	}
}

func (m *metrics) countTokens(usage model.Usage) {
	for kind, n := range map[string]int64{"input": usage.Input, "cached": usage.Cached, "output": usage.Output} {
		m.tokens.WithLabelValues(kind).Add(float64(max(n, 0)))
	}
}
