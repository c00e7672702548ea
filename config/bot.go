package config

import (
	"cmp"
	"errors"
	"time"
)

// BotTable is the [bot] table as written. Its values are not expanded.
type BotTable struct {
	Provider  string `toml:"provider" enum:"anthropic,openai,openai-responses,ollama" doc:"Whose model answers. By default, the one whose key is set."`
	Model     string `toml:"model" doc:"The model's name. By default, the provider's usual one."`
	Persona   string `toml:"persona" doc:"Who the bot is, in words for the model."`
	ToolCalls string `toml:"tool_calls" enum:"native,text" doc:"How the model calls tools: by its API, or in plain text."`

	Admins      []string  `toml:"admins" doc:"The IDs of the Slack users who may add and remove servers. By default, nobody."`
	Users       []string  `toml:"users" doc:"The IDs of the Slack users who may ask, besides the admins. By default, everybody."`
	Channels    []string  `toml:"channels" doc:"The IDs of the channels that the bot answers in; dm stands for direct messages. By default, all."`
	Rules       []BotRule `toml:"rules" doc:"Tools that only some users or channels may use."`
	AutoApprove []string  `toml:"auto_approve" doc:"Globs on listed tool names. These run without approval, although they are not read-only."`

	Profile   string `toml:"profile" doc:"The profile whose backends the workspace may use."`
	RouterURL string `toml:"router_url" doc:"The /mcp address of a running router, to use instead of starting one."`
	Metrics   string `toml:"metrics" doc:"An address such as 127.0.0.1:9464, on which to serve /metrics."`

	MaxRounds      int `toml:"max_rounds" doc:"The most requests to the model for one question. By default 20."`
	MaxReplyTokens int `toml:"max_reply_tokens" doc:"The most tokens in one reply of the model. By default 8192."`
	MaxTurnTokens  int `toml:"max_turn_tokens" doc:"The most tokens, in and out, for one question; cached ones do not count. By default 500000."`

	MaxResultSize   string `toml:"max_result_size" unit:"size" doc:"The most text of a tool's result that the model is given. By default 50KB."`
	RateLimit       string `toml:"rate_limit" unit:"rate" doc:"The most requests to the model in a span of time, such as 50/m. Others wait."`
	ModelTimeout    string `toml:"model_timeout" unit:"duration" doc:"How long one reply of the model may take. By default 5m."`
	ApprovalTimeout string `toml:"approval_timeout" unit:"duration" doc:"How long a button waits to be pressed. By default 10m."`
}

// BotRule keeps some tools to some users and channels. A tool that several rules name is open to whom any of them admits.
type BotRule struct {
	Tools    []string `toml:"tools" doc:"Globs on listed tool names."`
	Users    []string `toml:"users" doc:"The IDs of the users who may use them. By default, everybody."`
	Channels []string `toml:"channels" doc:"The IDs of the channels where they may be used; dm stands for direct messages. By default, all."`
}

// Bot is the [bot] table with its defaults filled in. Its own fields are the parsed forms of the table's.
type Bot struct {
	BotTable
	MaxResultSize   int
	RateLimit       Rate
	ModelTimeout    time.Duration
	ApprovalTimeout time.Duration
}

func (l *loader) bot() error {
	table := l.file.Bot
	table.ToolCalls = cmp.Or(table.ToolCalls, "native")
	table.MaxRounds = cmp.Or(table.MaxRounds, 20)
	table.MaxReplyTokens = cmp.Or(table.MaxReplyTokens, 8192)
	table.MaxTurnTokens = cmp.Or(table.MaxTurnTokens, 500_000)
	p := parser{loader: l, path: []string{"bot"}}
	p.globs("auto_approve", table.AutoApprove)
	for _, rule := range table.Rules {
		if p.globs("rules", rule.Tools); len(rule.Tools) == 0 {
			p.fail("rules", errors.New(`each rule needs its tools, as in tools = ["github__*"]`))
		}
	}
	if table.Profile != "" && table.RouterURL != "" {
		p.fail("profile", errors.New("cannot apply to router_url, where the token chooses the profile; remove one"))
	}
	l.config.Bot = Bot{
		BotTable:        table,
		MaxResultSize:   int(min(cmp.Or(p.size("max_result_size", table.MaxResultSize), 50_000), 1<<30)),
		RateLimit:       p.rate("rate_limit", table.RateLimit),
		ModelTimeout:    p.duration("model_timeout", table.ModelTimeout, 5*time.Minute),
		ApprovalTimeout: p.duration("approval_timeout", table.ApprovalTimeout, 10*time.Minute),
	}
	return errors.Join(p.errs...)
}
