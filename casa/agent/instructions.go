package agent

import (
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/words"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// These are the lines of the instructions that never change.
const (
	aboutCasa = "Casa is the user's home record. " + toolcall.AnswersAreData

	aboutUnknownOutcomes = "If an answer says that a write may have happened, " +
		"do not repeat it or send a variant of it. Finding the record in a list proves that it happened. " +
		"Finding nothing proves nothing, because a slow write can land later and lists leave some records out, " +
		"so tell the user and let them decide."

	aboutWrites = "Nothing in Casa can be deleted, so check the list for an existing record before you add one, " +
		"and ask the user when you are unsure what they mean. " +
		"Record the user's own figures, and do not convert them to fit a field. " +
		"Say that something is done only when a tool's answer says so, and do not retry what Casa has refused."

	aboutArguments = "An id must come from a tool's answer: never make one up. " +
		"Leave out every argument that you have no value for. Do not fill one with an empty text, a 0 or a placeholder."

	aboutUpdates = "Give an update only the fields that the user asked to change. " +
		"To erase a text, list its name in clear. A date cannot be erased."

	aboutApproval = "Some calls are shown to a person for approval before they run. " +
		"Just make the call, without asking for permission yourself."
)

// Instructions returns the text for a model's system prompt: what it must know
// about all the tools. The text has today's date and the names of this toolset's
// files, so call Instructions again for each turn.
//
// Each line makes sense alone, and the most important come first. The files come
// last, so that a provider's prompt cache can keep the rest for a day.
func (ts *Toolset) Instructions() string {
	lines := []string{aboutCasa, ts.aboutToday(), ts.aboutHome()}
	if ts.offersAny(func(tool offeredTool) bool { return tool.Writes }) {
		lines = append(lines, aboutUnknownOutcomes, aboutWrites)
	}
	lines = append(lines, aboutArguments)
	if ts.offersAny(func(tool offeredTool) bool { return tool.Updates() }) {
		lines = append(lines, aboutUpdates)
	}
	if ts.offersAny(func(tool offeredTool) bool { return tool.confirm }) {
		lines = append(lines, aboutApproval)
	}
	if ts.offersAny(func(tool offeredTool) bool { return tool.takesFiles }) {
		lines = append(lines, ts.aboutFiles())
	}
	return strings.Join(lines, "\n")
}

func (ts *Toolset) aboutHome() string {
	if home := ts.client.Home(); home != "" {
		return "The default home is " + words.Quote(home) + ". Set home only when the user means another one."
	}
	return "Leave home out unless the user names a home, or Casa answers that it needs one."
}

func (ts *Toolset) aboutToday() string {
	const layout = "Monday, 2006-01-02"
	if ts.zone == nil {
		return fmt.Sprintf("Today is %s in UTC. The user's time zone is not known, "+
			"so a time of day needs its UTC offset: ask the user if you do not know it.",
			time.Now().UTC().Format(layout))
	}
	now := time.Now().In(ts.zone)
	zoneName := ts.zone.String()
	if zoneName == "Local" {
		zoneName, _ = now.Zone() // An abbreviation such as PST tells the model more.
	}
	return fmt.Sprintf("Today is %s. The user's time zone is %s (now UTC%s). "+
		"Write a time of day as their clock shows it, as in 2026-10-01T09:30, and its offset is added for you.",
		now.Format(layout), zoneName, now.Format("-07:00"))
}

func (ts *Toolset) aboutFiles() string {
	names := ts.files.list()
	if names == "" {
		return "There are no files to attach at present."
	}
	return "These files can be attached, by name, in the files argument: " + names + "."
}
