import type { ExtensionAPI, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import type { Run } from "./binary.ts";

/** The one tool that sends anything to Slack. */
const CONFIRM_TOOL = "mcp__slack__confirm_write";

/** Asks the user before the sending tool runs, and blocks it on anything but a yes. */
export function registerApproval(pi: ExtensionAPI, run: Run): void {
  pi.on("tool_call", async (event, ctx) => {
    // pi adds a suffix to a tool's name when two names collide.
    if (!event.toolName.startsWith(CONFIRM_TOOL)) return undefined;
    const { id } = event.input as { id?: unknown };
    if (typeof id !== "string") return refusal("Pass the plan's id.");
    if (!ctx.hasUI) return refusal(`Nobody can approve it here. The user can run \`slackhand approve ${id}\` in a terminal.`);

    // The dialog shows the stored plan, not the model's account of it.
    const plan = await run(["approve", "--dry-run", "--", id]);
    if (!plan.ok) return refusal(plan.text);
    const approved = await ctx.ui.confirm("Do this in Slack, as you?", plan.text, { signal: ctx.signal });
    return approved ? undefined : refusal("The user declined. Do not try again unless they ask.");
  });
}

function refusal(reason: string): ToolCallEventResult {
  return { block: true, reason: `Nothing was sent. ${reason}` };
}
