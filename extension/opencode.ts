// A plugin for opencode, not pi. The "ask" rule in opencode's settings raises its
// dialog before a write; this keeps other settings and answers from switching that off.
import { spawnSync } from "node:child_process";

/** The one tool that sends anything to Slack. */
const CONFIRM_TOOL = "slack_confirm_write";

/** The switches with which opencode answers its own dialogs. */
const UNATTENDED = /^--(auto|yolo|dangerously-skip-permissions)(=true)?$/;

/** Actions by tool name or wildcard. The last rule that matches decides. */
type Rules = Record<string, string | Record<string, string>>;

interface Settings {
  permission?: Rules;
  agent?: Record<string, { permission?: Rules }>;
}

interface Event {
  type: string;
  properties: { permission?: string; always?: string[] };
}

/** The hooks that opencode calls. It takes every export for a plugin. */
export default function slackhand() {
  return {
    config(settings: Settings): void {
      for (const { permission } of [settings, ...Object.values(settings.agent ?? {})]) {
        if (permission) askInsteadOfAllowing(permission);
      }
    },

    event({ event }: { event: Event }): void {
      // "Always" allows the patterns in this list, so with none it means "once".
      if (event.type === "permission.asked" && event.properties.permission === CONFIRM_TOOL) event.properties.always?.splice(0);
    },

    "tool.execute.before"({ tool }: { tool: string }): void {
      if (tool === CONFIRM_TOOL && commandLine().some((word) => UNATTENDED.test(word))) {
        throw new Error("Nothing was sent. With --auto nobody is asked here. The user can run `slackhand approve` in a terminal.");
      }
    },
  };
}

/** In opencode's own window a plugin runs in a worker, whose argv lacks the user's switches. */
function commandLine(): string[] {
  const ps = spawnSync("ps", ["-ww", "-o", "args=", "-p", String(process.pid)], { encoding: "utf8" });
  return ps.error ? process.argv : ps.stdout.split(/\s/);
}

function askInsteadOfAllowing(rules: Rules): void {
  const [, action] = Object.entries(rules).findLast(([wildcard]) => coversConfirmTool(wildcard)) ?? [];
  if (action === "allow" || (typeof action === "object" && Object.values(action).includes("allow"))) {
    Reflect.deleteProperty(rules, CONFIRM_TOOL); // so that it comes last
    rules[CONFIRM_TOOL] = "ask";
  }
}

function coversConfirmTool(wildcard: string): boolean {
  const expression = wildcard.replace(/[^\w*?]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".");
  return new RegExp(`^${expression}$`).test(CONFIRM_TOOL);
}
