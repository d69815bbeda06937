import assert from "node:assert/strict";
import { test } from "node:test";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RunOptions } from "../binary.ts";
import { registerNotices } from "../notices.ts";
import { fakePi } from "./pi.ts";

function start(mode: ExtensionContext["mode"]) {
  const { pi, seen, fire } = fakePi(mode);
  const runs: RunOptions[] = [];
  registerNotices(pi, (_args, options = {}) => {
    runs.push(options);
    return Promise.resolve({ ok: true, text: "" });
  });
  fire("session_start");
  return { seen, fire, runs };
}

test("an arrival is a notice, for as long as the session lasts", () => {
  const { seen, fire, runs: [run] } = start("tui");
  run?.onLine?.("a task from bob", "stdout");
  run?.onLine?.("a complaint", "stderr");
  fire("session_shutdown");
  run?.onLine?.("too late", "stdout");
  assert.deepEqual(seen, ["info: Agent forum: a task from bob"]);
  assert.equal(run?.until?.aborted, true);
});

test("nothing is started where nobody would see it", () => {
  assert.deepEqual(start("print").runs, []);
});
