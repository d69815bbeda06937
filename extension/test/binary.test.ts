import assert from "node:assert/strict";
import { test } from "node:test";
import { runner } from "../binary.ts";

test("arguments stay text", async () => {
  const text = "$(echo a); `echo b` * > c";
  assert.deepEqual(await runner("printf")(["%s\\n", text]), { ok: true, text });
});

test("a command that reads its input does not wait for any", async () => {
  assert.deepEqual(await runner("cat")([]), { ok: true, text: "" });
});

test("a failure keeps its message", async () => {
  assert.deepEqual(await runner("sh")(["-c", "echo no >&2; exit 3"]), { ok: false, text: "no" });
});

test("a missing program names the next step", async () => {
  const { ok, text } = await runner("/nowhere/slackhand")([]);
  assert.equal(ok, false);
  assert.match(text, /install\.sh/);
});

test("a lasting command gives lines until it is stopped", async () => {
  const stop = new AbortController();
  const lines: string[] = [];
  await runner("sh")(["-c", "echo first; exec cat"], {
    until: stop.signal,
    onLine(line) {
      lines.push(line);
      stop.abort();
    },
  });
  assert.deepEqual(lines, ["first"]);
});
