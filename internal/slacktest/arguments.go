package slacktest

import (
	"slices"
	"strings"
)

// arguments lists what each built-in method takes besides its token. A * marks a required one.
var arguments = map[string]string{
	"auth.test":             "",
	"bots.info":             "bot",
	"chat.postMessage":      "*channel markdown_text text blocks attachments thread_ts unfurl_links unfurl_media metadata",
	"chat.update":           "*channel *ts markdown_text text blocks attachments metadata",
	"conversations.history": "*channel cursor limit oldest latest inclusive include_all_metadata",
	"conversations.info":    "*channel include_locale include_num_members",
	"conversations.list":    "cursor limit types exclude_archived",
	"conversations.mark":    "*channel *ts",
	"conversations.members": "*channel cursor limit",
	"conversations.open":    "users return_im",
	"conversations.replies": "*channel *ts cursor limit oldest latest inclusive include_all_metadata",
	"search.messages":       "*query count page sort sort_dir",
	"users.conversations":   "cursor limit types exclude_archived",
	"users.info":            "*user include_locale",
	"users.list":            "cursor limit",
	"users.lookupByEmail":   "*email",
}

// checkArguments says what is wrong with a request for a built-in method, if anything.
func checkArguments(r Request) string {
	spec, known := arguments[r.Method]
	if !known {
		return ""
	}
	names := strings.Fields(spec)
	for _, name := range names {
		if name, required := strings.CutPrefix(name, "*"); required && r.Args.Get(name) == "" {
			return "missing required field: " + name
		}
	}
	for name := range r.Args {
		if !slices.Contains(names, name) && !slices.Contains(names, "*"+name) {
			return "unknown field: " + name
		}
	}
	return ""
}
