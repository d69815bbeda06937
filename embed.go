// Package slackhand carries the adapters' sources inside the binary, so that
// the binary alone can install itself into an agent.
package slackhand

import "embed"

// Assets holds commands/, skills/, extension/ and manifests/, at those paths.
//
//go:embed commands skills extension/*.ts manifests
var Assets embed.FS
