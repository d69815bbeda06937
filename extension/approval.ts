import type { ExtensionContext, ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";

/** The one tool that sends anything to Slack. */
const CONFIRM_TOOL = "mcp__slack__confirm_write";

/** Asks the user before the sending tool runs, and blocks it on anything but a yes. */
export async function approve(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
  // pi adds a suffix to a tool's name when two names collide.
  if (!event.toolName.startsWith(CONFIRM_TOOL)) return undefined;
  if (!ctx.hasUI) {
    return refusal("Nobody can approve this here. The user can run `slackhand approve ID` in a terminal.");
  }
  // The server sends only if this repeats the plan's destination and text.
  const { shown } = event.input as { shown?: unknown };
  if (typeof shown !== "string") {
    return refusal("The argument shown must repeat the text that the plan gave for it.");
  }
  const approved = await ctx.ui.confirm("Send this to Slack as you?", printable(shown), { signal: ctx.signal });
  return approved ? undefined : refusal("The user declined. Do not try again unless they ask.");
}

function refusal(reason: string): ToolCallEventResult {
  return { block: true, reason: `Nothing was sent. ${reason}` };
}

/** Spells out what could move the cursor or reorder the text of the dialog. */
function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
