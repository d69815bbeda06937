import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** The program to run. Installing writes its full path here. */
export const binary = "slackhand";

/** How a command ended, with everything that it printed. */
export interface Result {
  ok: boolean;
  text: string;
}

/** What a caller may want from a command that runs for a while. */
export interface RunOptions {
  /** Receives each line as it is printed. Such lines are left out of the result. */
  onLine?: (line: string, stream: "stdout" | "stderr") => void;
  /** Makes the command last until this signal, or until pi itself has gone. */
  until?: AbortSignal;
}

/** Runs one slackhand command. It never rejects. */
export type Run = (args: string[], options?: RunOptions) => Promise<Result>;

/** Returns a Run for the program. There is no shell, so arguments stay text. */
export function runner(program: string): Run {
  return (args, { onLine, until } = {}) =>
    new Promise((resolve) => {
      const child = spawn(program, args, { signal: until });
      if (!until) child.stdin.end();

      const lines: string[] = [];
      const take = onLine ?? ((line: string) => lines.push(line));
      for (const stream of ["stdout", "stderr"] as const) {
        createInterface(child[stream]).on("line", (line) => {
          take(line, stream);
        });
      }
      child.on("error", (error) => {
        resolve({ ok: false, text: `Cannot run slackhand (${error.message}). Run ./install.sh in its checkout.` });
      });
      child.on("close", (code) => {
        resolve({ ok: code === 0, text: lines.join("\n") });
      });
    });
}
