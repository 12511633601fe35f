import assert from "node:assert/strict";
import { resolve } from "node:path";
import { describe, it, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import {
  Client,
  DEFAULT_REQUEST_TIMEOUT_MSEC,
  type ElicitResult,
  type RequestOptions,
  SdkErrorCode,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { Casa } from "./casa.js";

const protocols = ["2025-11-25", "2026-07-28"];
const pastTheTimeout = DEFAULT_REQUEST_TIMEOUT_MSEC + 5_000;

/** Starts the server as a desktop host does. Each elicitation form gets the next of the answers. */
async function startHost(t: TestContext, protocol: string, casa: Casa, answers: ElicitResult[] = []) {
  const client = new Client(
    { name: "test", version: "1" },
    {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode: protocol < "2026" ? "legacy" : { pin: protocol } },
    },
  );
  client.setRequestHandler("elicitation/create", async () => answers.shift() ?? assert.fail("one form too many"));
  const transport = new StdioClientTransport({
    command: resolve("mcp-server"),
    args: ["-real"],
    env: { CASA_KEY: casa.key, CASA_BASE_URL: casa.url, HOME: resolve("home", new URL(casa.url).port) },
    stderr: "ignore",
  });
  await client.connect(transport);
  t.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), protocol);

  async function call(name: string, args: Record<string, unknown>, options?: RequestOptions) {
    const { content, isError } = await client.callTool({ name, arguments: args }, options);
    assert(content[0].type === "text");
    return { text: content[0].text, done: !isError };
  }
  return {
    client,
    pid: transport.pid ?? assert.fail("the server has no process"),
    addTask: (title = "Clear the gutters", options?: RequestOptions) => call("create_task", { title }, options),
    water: () => call("run_irrigation_zone", { zone: "Front lawn", minutes: 180 }),
  };
}

type Host = Awaited<ReturnType<typeof startHost>>;

function assertOneWrite(casa: Casa, answer: { text: string; done: boolean }) {
  assert.equal(casa.writes.length, 1);
  assert(answer.done && answer.text.includes(casa.writes[0].id ?? assert.fail("no record was made")), answer.text);
}

const stops: Record<string, (host: Host) => unknown> = {
  "the end of input": (host) => host.client.close(),
  SIGTERM: (host) => process.kill(host.pid, "SIGTERM"),
  SIGHUP: (host) => process.kill(host.pid, "SIGHUP"),
};

describe("the MCP server", { concurrency: true, timeout: 300_000 }, () => {
  for (const protocol of protocols) {
    describe(`under protocol ${protocol}`, { concurrency: true }, () => {
      it("says when to try again if the quota is spent, and sends nothing meanwhile", async (t) => {
        const casa = await Casa.start(t);
        const host = await startHost(t, protocol, casa);
        const addNine = () => Promise.all(Array.from({ length: 9 }, (_, i) => host.addTask(`Task ${i}`)));
        await casa.spendQuota();

        const waits = (await addNine()).map(({ text, done }) => {
          const [, minutes = "0", seconds] =
            /not sent.*try again in (?:(\d+)m)?(\d+)s/.exec(text) ?? assert.fail(text);
          assert(!done);
          return 60 * Number(minutes) + Number(seconds);
        });
        await sleep(1000 * (Math.max(...waits) + 1));
        assert.equal(casa.writes.length, 0);

        for (const { text, done } of await addNine()) assert(done, text);
        assert.equal(casa.writes.length, 9);
      });

      it("gives a host's retry the result of the write that timed out", async (t) => {
        const casa = await Casa.start(t);
        const host = await startHost(t, protocol, casa);
        casa.beforeAnswer = () => sleep(pastTheTimeout);
        await assert.rejects(host.addTask(), { code: SdkErrorCode.RequestTimeout });
        assertOneWrite(casa, await host.addTask());
      });

      it("keeps a slow call alive with progress", async (t) => {
        const casa = await Casa.start(t);
        const host = await startHost(t, protocol, casa);
        casa.beforeAnswer = () => sleep(pastTheTimeout);
        assertOneWrite(casa, await host.addTask(undefined, { onprogress: () => {}, resetTimeoutOnProgress: true }));
      });

      it("turns the water on only for a ticked box", async (t) => {
        const casa = await Casa.start(t);
        const answers: ElicitResult[] = [];
        const host = await startHost(t, protocol, casa, answers);
        const refusals: [ElicitResult, RegExp][] = [
          [{ action: "accept" }, /without its box ticked/],
          [{ action: "accept", content: {} }, /neither an approval nor a denial/],
          [{ action: "accept", content: { approve: false } }, /without its box ticked/],
          [{ action: "cancel" }, /dismissed without a choice/],
          [{ action: "decline" }, /the person declined/],
        ];
        for (const [answer, expected] of refusals) {
          answers.push(answer);
          const { text, done } = await host.water();
          assert.match(text, expected);
          assert(!done);
        }
        assert.equal(casa.writes.length, 0);

        answers.push({ action: "accept", content: { approve: true } });
        const { text, done } = await host.water();
        assert(done, text);
        assert.deepEqual(casa.writes.map((w) => [w.tool, w.ownerConfirmed]), [["run_irrigation_zone", true]]);
      });
    });
  }
});

// The SDK kills a server that takes 4 s to stop, so these cases run one at a time, after the others have ended.
describe("a stopping MCP server", { timeout: 300_000 }, () => {
  for (const protocol of protocols) {
    for (const [name, stop] of Object.entries(stops)) {
      it(`finishes a write in flight on ${name}, and remembers it after a restart, under ${protocol}`, async (t) => {
        const casa = await Casa.start(t);
        const host = await startHost(t, protocol, casa);
        const exited = new Promise<void>((done) => (host.client.onclose = done));
        casa.beforeAnswer = () => {
          stop(host);
          return sleep(500);
        };
        await Promise.allSettled([host.addTask(), exited]);
        assertOneWrite(casa, await (await startHost(t, protocol, casa)).addTask());
      });
    }
  }
});
