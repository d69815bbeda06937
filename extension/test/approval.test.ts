import assert from "node:assert/strict";
import { test } from "node:test";
import type { ExtensionContext, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { registerApproval } from "../approval.ts";
import { fakePi } from "./pi.ts";

/** Makes one tool call, against a slackhand that knows only the plan k3v. */
async function call(mode: ExtensionContext["mode"], answer: boolean, id: unknown, toolName = "mcp__slack__confirm_write") {
  const { pi, seen, fire } = fakePi(mode, answer);
  registerApproval(pi, (args) => Promise.resolve({ ok: args.at(-1) === "k3v", text: "the stored plan" }));
  const result = (await fire("tool_call", { toolName, input: { id, shown: "the model's account" } })) as ToolCallEventResult | undefined;
  return { blocked: result?.block === true, seen };
}

test("the user sees the stored plan, and only a yes lets it through", async () => {
  for (const answer of [true, false]) {
    assert.deepEqual(await call("tui", answer, "k3v"), { blocked: !answer, seen: ["asked: the stored plan"] });
  }
});

test("with nobody to ask, or no plan to show, it is blocked", async () => {
  for (const [mode, id] of [["print", "k3v"], ["json", "k3v"], ["tui", "gone"], ["tui", undefined], ["tui", ["k3v"]]] as const) {
    assert.deepEqual(await call(mode, true, id), { blocked: true, seen: [] });
  }
});

test("other tools run unasked", async () => {
  assert.deepEqual(await call("tui", false, "k3v", "mcp__slack__read_messages"), { blocked: false, seen: [] });
});
