import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Result, Run } from "./binary.ts";
import { help, parse, VERBS } from "./request.ts";

/** Commands whose output the model should see too, so that the user can ask about it. */
const READING = new Set(["read", "unread"]);

/** Registers /slack, which runs slackhand's commands and needs no model turn. */
export function registerPanel(pi: ExtensionAPI, run: Run, print: (text: string) => void): void {
  function show(ctx: ExtensionContext, { ok, text }: Result, share = false): void {
    if (text === "") return;
    if (ctx.mode === "print") {
      print(text + "\n");
    } else if (share || !ctx.hasUI) {
      // Fenced, as pi would otherwise reflow it as Markdown.
      const fence = "`".repeat(1 + Math.max(2, ...Array.from(text.matchAll(/`+/g), ([ticks]) => ticks.length)));
      pi.sendMessage({ customType: "slack", content: `${fence}\n${text}\n${fence}`, display: true }, { triggerTurn: false });
    } else {
      ctx.ui.notify(text, ok ? "info" : "error");
    }
  }

  // A login prints what to do, and then waits for the person to do it.
  async function login(ctx: ExtensionContext, args: string[]): Promise<void> {
    const lines: string[] = [];
    const result = await run(args, {
      onLine(line) {
        lines.push(line);
        // In pi's own window, each notice replaces the one before.
        show(ctx, { ok: true, text: ctx.mode === "tui" ? lines.join("\n") : line });
      },
    });
    show(ctx, result);
  }

  async function handler(typed: string, ctx: ExtensionContext): Promise<void> {
    const args = parse(typed);
    const [command] = args;
    if (command === undefined) {
      show(ctx, { ok: true, text: help() });
      return;
    }
    if (command === "login") {
      await login(ctx, args);
      return;
    }
    if (command === "logout" && ctx.hasUI) {
      if (!(await ctx.ui.confirm("Sign out of Slack?", "The login is deleted. The archive is kept."))) return;
      args.push("--yes");
    }
    const result = await run(args);
    show(ctx, result, result.ok && READING.has(command));
  }

  pi.registerCommand("slack", {
    description: "Slack status, login and settings, or read a channel (/slack help)",
    getArgumentCompletions: (prefix) =>
      Array.from(VERBS, ([word, { summary }]) => ({ value: word, label: word, description: summary })).filter(({ value }) =>
        value.startsWith(prefix),
      ),
    handler,
  });
}
