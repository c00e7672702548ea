package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// startTracing exports spans only if the environment names a collector. Backends are given a trace context either way.
func startTracing(ctx context.Context, log *slog.Logger) (tracer trace.Tracer, flush func(), err error) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing", "cause", err) }))
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", name)), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	options := []sdktrace.TracerProviderOption{sdktrace.WithResource(service)}
	if c := findCollector(os.Getenv); c.url != "" {
		exporter, err := otlptrace.New(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		options = append(options, sdktrace.WithBatcher(exporter))
	}
	provider := sdktrace.NewTracerProvider(options...)
	return provider.Tracer(name), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("the last traces were not sent", "cause", err)
		}
	}, nil
}

// serveMetrics listens only if it is given an address.
func serveMetrics(address string, log *slog.Logger) (registry prometheus.Registerer, stop func(), err error) {
	if address == "" {
		return prometheus.DefaultRegisterer, func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("[bot] metrics needs a free address such as 127.0.0.1:9464: %w", err)
	}
	log.Info("metrics", "at", fmt.Sprintf("http://%s/metrics", listener.Addr()))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with ErrServerClosed
	return prometheus.DefaultRegisterer, func() { _ = server.Close() }, nil
}
