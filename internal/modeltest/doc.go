// Package modeltest is a scripted model server for tests. It speaks Anthropic's Messages and
// OpenAI's Chat Completions and Responses, and fails the test on a request that the real one would refuse.
package modeltest
