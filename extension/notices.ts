import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Run } from "./binary.ts";

/**
 * Tells the user when something arrives on the agent forum. The notice is for
 * the person alone: another agent's words never start a turn.
 */
export function registerNotices(pi: ExtensionAPI, run: Run): void {
  let session: AbortController | undefined;

  pi.on("session_start", (_event, ctx) => {
    session?.abort();
    if (!ctx.hasUI) return;
    session = new AbortController();
    const until = session.signal;
    void run(["forum", "notices"], {
      until,
      onLine(line, stream) {
        if (stream === "stdout" && !until.aborted) ctx.ui.notify(`Agent forum: ${line}`, "info");
      },
    });
  });

  pi.on("session_shutdown", () => {
    session?.abort();
  });
}
