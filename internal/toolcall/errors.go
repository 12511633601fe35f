package toolcall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// These errors say why a call was not sent. Their texts are meant for the model.
var (
	ErrNotOffered = errors.New("that tool is not on offer")
	ErrDeclined   = errors.New("the person declined this call; do not try it again unless they ask")
)

// ApproverFailed is what a model is told when the approver returned an error. The error's own text is left out,
// because it may reveal internal details of the program that uses the toolset.
const ApproverFailed = "Not sent: nobody could be asked."

// maxReasonBytes is how much of a person's reason for a denial the model is shown.
const maxReasonBytes = 1000

// NotOffered returns the error for a call of a tool that the toolset does not have.
func NotOffered(name string) error { return fmt.Errorf("%.80q: %w", name, ErrNotOffered) }

// DenialReason returns the person's reason in an error that wraps [ErrDeclined], or "" if it has none.
func DenialReason(denial error) string {
	return strings.Trim(strings.Replace(denial.Error(), ErrDeclined.Error(), "", 1), ":;,. ")
}

// Declined describes a denial to a model. The denial wraps [ErrDeclined], and
// the rest of its text is quoted as the person's reason.
func Declined(denial error) string {
	reason := DenialReason(denial)
	if reason == "" {
		return ErrDeclined.Error()
	}
	return fmt.Sprintf("%v. Their reason: %q", ErrDeclined, Shorten(reason, maxReasonBytes))
}

// HostError marks the failure of something that the host program supplies, such as its approver.
type HostError struct{ Err error }

// Error returns the text of the cause.
func (e HostError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e HostError) Unwrap() error { return e.Err }

// ForHost returns err if the host program must handle it, and nil if it is
// enough to tell the model. The host must handle a [HostError], the end of ctx,
// and any error that matches one of hostKinds.
func ForHost(ctx context.Context, err error, hostKinds ...error) error {
	_, isHostError := errors.AsType[HostError](err)
	contextEnded := ctx.Err() != nil && errors.Is(err, ctx.Err())
	isHostKind := slices.ContainsFunc(hostKinds, func(kind error) bool { return errors.Is(err, kind) })
	if isHostError || contextEnded || isHostKind {
		return err
	}
	return nil
}
