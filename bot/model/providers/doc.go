// Package providers implements model.Model for Anthropic, OpenAI, and the servers that copy OpenAI's Chat Completions, such as Ollama.
package providers
