// Package callid keeps the IDs of a conversation's tool calls unique.
//
// A model can give two calls the same ID. Their results could then be mixed up,
// and Anthropic and OpenAI reject a history in which an ID occurs twice.
package callid

import "crypto/rand"

// Set holds the IDs that a conversation has used.
type Set map[string]bool

// Add records a call's ID and returns it. If the ID is empty or taken, Add records and returns a new one.
func (s Set) Add(id string) string {
	if id == "" || s[id] {
		id = "call_" + rand.Text()
	}
	s[id] = true
	return id
}
