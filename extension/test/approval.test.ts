import assert from "node:assert/strict";
import { test } from "node:test";
import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { approve } from "../approval.ts";
import { fakePi } from "./pi.ts";

function call(shown: unknown, toolName = "mcp__slack__confirm_write"): ToolCallEvent {
  return { type: "tool_call", toolCallId: "1", toolName, input: { id: "a", shown } };
}

test("only a yes lets the sending tool run", async () => {
  for (const answer of [true, false]) {
    const { ctx, seen } = fakePi("tui", answer);
    const result = await approve(call("Post to #ops\n  hello"), ctx);
    assert.equal(result?.block ?? false, !answer);
    assert.deepEqual(seen, ["asked: Post to #ops\n  hello"]);
  }
});

test("with nobody to ask, or nothing to show, it is blocked", async () => {
  for (const [mode, shown] of [["print", "hello"], ["json", "hello"], ["tui", undefined], ["tui", ["hello"]]] as const) {
    const { ctx, seen } = fakePi(mode, true);
    assert.equal((await approve(call(shown), ctx))?.block, true);
    assert.deepEqual(seen, []);
  }
});

test("the text cannot redraw the dialog", async () => {
  const { ctx, seen } = fakePi("tui");
  await approve(call("a\x1b[2K\rb\u202ec 日本 👩‍💻"), ctx);
  assert.deepEqual(seen, ["asked: a\\u001b[2K\\u000db\\u202ec 日本 👩‍💻"]);
});

test("other tools run unasked", async () => {
  const { ctx, seen } = fakePi("tui");
  assert.equal(await approve(call("hello", "mcp__slack__read_messages"), ctx), undefined);
  assert.deepEqual(seen, []);
});
