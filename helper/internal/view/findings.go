package view

import "slackhand/helper/internal/hosts"

// Findings prints each check, and under a failed one its fix.
func Findings(findings []hosts.Finding) string {
	var text Text
	for _, finding := range findings {
		if finding.Fix == "" {
			text.Line("ok    %s", join(": ", finding.Name, finding.Detail))
		} else {
			text.Line("FAIL  %s", join(": ", finding.Name, finding.Detail))
			text.Line("      fix: %s", finding.Fix)
		}
	}
	return text.String()
}
