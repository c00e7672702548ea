package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A collector takes spans by OTLP over HTTP. It stands in for otlptracehttp, which links all of gRPC for the sake of one message type.
type collector struct {
	url    string
	header http.Header
}

// findCollector reads OpenTelemetry's own variables. The url is empty if they name no collector.
func findCollector(getenv func(string) string) collector {
	get := func(name string) string { return strings.TrimSpace(getenv("OTEL_EXPORTER_OTLP_" + name)) }
	c := collector{get("TRACES_ENDPOINT"), http.Header{"Content-Type": {"application/x-protobuf"}}}
	if root := get("ENDPOINT"); c.url == "" && root != "" {
		c.url = strings.TrimRight(root, "/") + "/v1/traces"
	}
	for pair := range strings.SplitSeq(cmp.Or(get("TRACES_HEADERS"), get("HEADERS")), ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			decoded, _ := url.PathUnescape(value)
			c.header.Set(strings.TrimSpace(name), strings.TrimSpace(cmp.Or(decoded, value)))
		}
	}
	return c
}

func (c collector) Start(context.Context) error {
	if u, err := url.Parse(c.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is not an address like http://127.0.0.1:4318")
	}
	return nil
}

func (collector) Stop(context.Context) error { return nil }

func (c collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // on the wire, an ExportTraceServiceRequest
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := http.DefaultTransport.RoundTrip(request) // follows no redirect, and quotes no address in its errors
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	return nil
}
