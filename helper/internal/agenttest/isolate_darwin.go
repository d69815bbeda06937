package agenttest

// Isolate does nothing: macOS has no network namespaces, so only their own
// switches keep the agents offline.
func Isolate() {}
