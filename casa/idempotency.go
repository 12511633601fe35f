package casa

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// WithIdempotencyKey makes a write happen at most once for that key, across
// restarts and replicas. It needs [WithStore]. What a repeat does depends on
// the key's first write:
//
//   - If it was done, the repeat returns its result, with Replayed true.
//   - If it is under way, the repeat waits for it.
//   - If it was refused or did not happen, the repeat is sent.
//   - If it may have happened, the repeat is [ErrOutcomeUnknown] until the
//     write is settled. See [Client.WritesInDoubt].
//
// A key that was used with another tool, other arguments or other files is [ErrInvalid].
func WithIdempotencyKey(key string) CallOption {
	return func(c *call) { c.key, c.userKey = new(userKey(key)), true }
}

// userKeys is the group of the keys that callers choose, and the start of their IDs.
const userKeys = "key/"

func userKey(name string) ledger.Key {
	return ledger.Key{ID: userKeys + name, Name: name, Group: userKeys}
}

// WithLedgerKey is for this module's other packages, and may change in any release.
func WithLedgerKey(key ledger.Key) CallOption {
	return func(c *call) { c.key, c.userKey = &key, false }
}

// keyed is the part of a call that concerns its idempotency key.
type keyed struct {
	key *ledger.Key // nil for none
	// userKey is false for the module's own keys, each of which can stand for only one call.
	userKey   bool
	contents  ledger.Contents // of one of the module's own keys
	keepUnset bool            // for Ensure

	replayed     bool // the answer is an earlier call's
	earlierDoubt bool // an earlier call with the key may have happened
}

// sendOnce sends the request, or takes the answer of its key's first write. It
// then has read interpret the answer and say whether the write was done.
func (k *call) sendOnce(ctx context.Context, args any, read func() (done bool, err error)) error {
	var done bool
	var failure error
	send := func() {
		if _, failure = k.send(ctx); failure == nil {
			done, failure = read()
		}
	}
	if k.key == nil {
		send()
		return failure
	}

	write, err := k.keyedWrite(args)
	if err != nil {
		return err
	}
	earlier, err := k.client.ledger.Once(ctx, write, func(claim *ledger.Claim) (ledger.State, []byte) {
		k.BeforeSend, k.NotSent = claim.Begin, claim.Release
		switch send(); {
		case failure == nil && done:
			return ledger.Done, k.answer
		case failure == nil:
			return ledger.Refused, k.answer
		case k.mayHaveHappened():
			return ledger.InDoubt, nil
		}
		return ledger.NotSent, nil
	})
	if err == nil && k.userKey {
		earlier, err = k.client.supplyArguments(ctx, earlier, write)
	}
	switch {
	case earlier.State == ledger.NotSent && err != nil:
		return err
	case earlier.State == ledger.NotSent:
		return failure
	case earlier.Tool != write.Tool || earlier.Fingerprint != write.Fingerprint:
		return errors.Join(err, keyReused(earlier, write))
	}
	k.CorrelationID, k.answer = earlier.CorrelationID, earlier.Answer
	if k.earlierDoubt = earlier.Unfinished(); k.earlierDoubt {
		return stillInDoubt(earlier, err)
	}
	k.replayed = true
	_, err = read()
	return err
}

var errKeyReused = errors.New("give each write a key of its own")

func keyReused(earlier, now ledger.Write) error {
	what := "other arguments or files"
	if earlier.Tool != now.Tool {
		what = "the tool " + earlier.Tool
	}
	return transport.Invalid("the idempotency key %q was used with %s, by a write that is %s: %w", now.Name, what, earlier.State, errKeyReused)
}

func stillInDoubt(earlier ledger.Write, waitErr error) error {
	if waitErr != nil {
		return fmt.Errorf("an earlier call with the idempotency key %q was still under way: %w", earlier.Name, waitErr)
	}
	return fmt.Errorf("the call with the idempotency key %q that was sent at %s got no answer, and is not sent again until it is settled",
		earlier.Name, earlier.SentAt.Format(time.RFC3339))
}

func (k *call) keyedWrite(args any) (write ledger.Write, err error) {
	secret := k.client.transport.Key
	write = ledger.Write{Key: *k.key, Tool: secret.Text(k.tool.Name), CorrelationID: secret.Text(k.CorrelationID), Contents: k.contents}
	if !k.userKey {
		return write, nil
	}
	if err := k.client.checkKey(k.key.Name); err != nil {
		return write, err
	}
	if !k.tool.Writes {
		return write, transport.Invalid("an idempotency key is for writes, and this tool only reads")
	}
	content, err := k.hashContent(k.key.Name, args)
	if err != nil {
		return write, err
	}
	write.Fingerprint, write.Contents = content.fingerprint, content.Contents
	return write, nil
}

func (c *Client) checkKey(name string) error {
	if !c.hasStore {
		return transport.Invalid("an idempotency key needs a client with WithStore")
	}
	if err := checkStoredName(name, c.transport.Key); err != nil {
		return transport.Invalid("the idempotency key %w", err)
	}
	return nil
}
