import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerApproval } from "./approval.ts";
import { binary, runner } from "./binary.ts";
import { registerNotices } from "./notices.ts";
import { registerPanel } from "./panel.ts";

const STANDARD_OUTPUT = 1;

/** Gives pi the Slack tools, their approval dialog, /slack and the forum's notices. */
export default function slackhand(pi: ExtensionAPI): void {
  // Installed both as a package and by `slackhand install`, this is loaded twice.
  if (pi.getMcpServers().some(({ name }) => name === "slack")) return;

  const run = runner(binary);
  // The dialog comes first: `--approval host` tells the server that it is there.
  registerApproval(pi, run);
  pi.registerMcpServer("slack", { command: binary, args: ["serve", "--approval", "host"], exposure: "direct" });

  // In print mode pi diverts process.stdout to standard error.
  registerPanel(pi, run, (text) => {
    writeFileSync(STANDARD_OUTPUT, text);
  });
  registerNotices(pi, run);
}
