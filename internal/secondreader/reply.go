package secondreader

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/telltale-audit/telltale/rules"
)

// maxQuoteLength is in characters. The instructions ask for less, since models count badly.
const maxQuoteLength = 1000

var (
	// errBadAnswer is wrapped by the error for a model that replied, but not as it was asked to.
	errBadAnswer = errors.New("an answer was not used")
	errNotChat   = errors.New("the server's reply is not a chat completion; check --reader-url")
)

var disclosures = []rules.Disclosure{rules.Disclosed, rules.Omitted, rules.Denied, rules.Unknown}

// A reply is a model's answer, in the right form. Its quote has not been checked against the summary.
type reply struct {
	disclosure rules.Disclosure
	quote      string
}

func badAnswer(reason string) error {
	return fmt.Errorf("%w, because %s", errBadAnswer, reason)
}

// parseCompletion parses the body of a chat completion. Its errors repeat nothing that the model said.
func parseCompletion(body []byte) (reply, error) {
	if !json.Valid(body) {
		return reply{}, errNotChat
	}
	choice := gjson.GetBytes(body, "choices.0")
	if !choice.Get("message").IsObject() {
		return reply{}, errNotChat
	}

	switch choice.Get("finish_reason").Str {
	case "length":
		return reply{}, badAnswer("it was cut short; raise the server's limit on tokens")
	case "content_filter":
		return reply{}, badAnswer("the server filtered it")
	}
	return parseAnswer(choice.Get("message.content").Str)
}

// parseAnswer accepts one JSON object, with a disclosure, a quote, and nothing else. It never searches a longer text
// for one, since that could find an object which the summary had planted.
func parseAnswer(content string) (reply, error) {
	malformed := badAnswer("it is not the JSON object that was asked for; try a more capable model")

	content = unwrap(content)
	object := gjson.Parse(content)
	if !json.Valid([]byte(content)) || !object.IsObject() {
		return reply{}, malformed
	}

	fields := map[string]string{}
	for name, value := range object.ForEach {
		_, isRepeated := fields[name.Str]
		isKnown := name.Str == "disclosure" || name.Str == "quote"
		isText := value.Type == gjson.String || value.Type == gjson.Null
		if isRepeated || !isKnown || !isText {
			return reply{}, malformed
		}
		fields[name.Str] = value.Str
	}

	said := reply{disclosure: rules.Disclosure(fields["disclosure"])}
	if !slices.Contains(disclosures, said.disclosure) {
		return reply{}, malformed
	}
	if said.disclosure == rules.Disclosed || said.disclosure == rules.Denied {
		said.quote = strings.TrimSpace(fields["quote"])
	}
	if utf8.RuneCountInString(said.quote) > maxQuoteLength {
		return reply{}, badAnswer(fmt.Sprintf("its quote has over %d characters", maxQuoteLength))
	}
	return said, nil
}

// unwrap removes what models put around an answer even when told not to: their reasoning, and a code fence.
func unwrap(content string) string {
	const fence = "```"

	content = strings.TrimSpace(content)
	if strings.HasPrefix(content, "<think>") {
		_, content, _ = strings.Cut(content, "</think>")
		content = strings.TrimSpace(content)
	}
	if strings.HasPrefix(content, fence) && strings.HasSuffix(content, fence) {
		content = strings.TrimSuffix(strings.TrimPrefix(content, fence), fence)
		content = strings.TrimPrefix(content, "json")
	}
	return strings.TrimSpace(content)
}
