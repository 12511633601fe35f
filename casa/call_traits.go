package casa

import (
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// This file is the one place in the package that knows how the kinds of tool differ.

// setToolTraits puts on the request, as plain data, what the steps need to know about its tool.
func setToolTraits(req *pipeline.Request) {
	tool := req.Tool
	req.Slow = tool.SpendsAI
	switch {
	case tool.Writes:
		req.Effect = transport.Writes
	case tool.SpendsAI:
		req.Effect = transport.Costs
	default:
		req.Effect = transport.Harmless
	}
	switch {
	case tool.StopsWater:
		req.SafeToRepeat = true
		req.NeedsResponse = true // later starts wait for it
		req.SkipPacing = true
	case tool.StartsWater():
		req.NeedsResponse = true
		req.Priority = transport.High
	}
}

// ignoresKey reports whether a call of the tool is sent even if its idempotency key has been used.
// Replaying a stop would report that the water is off when someone may have turned it on since.
func ignoresKey(tool *spec.Tool) bool { return tool.StopsWater }

// doubtAdvice says what to do after a write by that tool got no answer.
func doubtAdvice(toolName string) string {
	const noProof = " before repeating it. Finding nothing is no proof, because a slow write can land later"
	tool := spec.Lookup(toolName)
	switch {
	case toolName == spec.Suggest.Name:
		return "Look in the Mind's index" + noProof
	case tool != nil && tool.StopsWater:
		return "The water may still be on, and it is safe to stop it again"
	case tool != nil && tool.StartsWater():
		return "The water may be on, so check the zone" + noProof
	case tool != nil && tool.Updates():
		return "Sending the same change again makes no second record"
	}
	return "Have a person look for it in Casa's Activity" + noProof + " and lists leave some records out"
}
