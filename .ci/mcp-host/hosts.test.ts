import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, it, type TestContext } from "node:test";

import { Client, type ElicitResult } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { Casa } from "./casa.js";

/** Returns the server's arguments from that host's section of the manual. */
function documentedArgs(host: string): string[] {
  const section = readFileSync("mcp.md", "utf8").split(`### ${host}\n`)[1];
  const [, language, code] =
    /```(\w+)\n(.*?)```/s.exec(section) ?? assert.fail(`the manual has no settings for ${host}`);
  if (language === "sh") return code.split(" -- ")[1].trim().split(" ").slice(1);
  const config = JSON.parse(code);
  return (config.mcpServers ?? config.servers).casa.args;
}

const receipt = (n: number) => `2026-03 Water and sewage, invoice ${String(n).padStart(2, "0")}.txt`;
const ticked: ElicitResult = { action: "accept", content: { approve: true } };

/**
 * Starts the server for a user with a folder of receipts. The host responds to each elicitation form with answer.
 * If answer is not given, the host does not support elicitation.
 */
async function startHost(t: TestContext, args: string[], protocol: string, answer?: ElicitResult) {
  const casa = await Casa.start(t);
  const home = resolve("hosts", new URL(casa.url).port);
  mkdirSync(resolve(home, "Documents/Receipts"), { recursive: true });
  for (let n = 0; n < 60; n++) writeFileSync(resolve(home, "Documents/Receipts", receipt(n)), "paid");

  const client = new Client(
    { name: "test", version: "1" },
    {
      capabilities: answer ? { elicitation: {} } : {},
      versionNegotiation: { mode: protocol < "2026" ? "legacy" : { pin: protocol } },
    },
  );
  if (answer) client.setRequestHandler("elicitation/create", async () => answer);
  const env = { CASA_KEY: casa.key, CASA_BASE_URL: casa.url, HOME: home };
  await client.connect(new StdioClientTransport({ command: resolve("mcp-server"), args, env, stderr: "ignore" }));
  t.after(() => client.close());

  async function call(name: string, args: Record<string, unknown> = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    assert(content[0].type === "text");
    return { text: content[0].text, done: !isError };
  }
  return { casa, client, call };
}

const writes: Record<string, Record<string, unknown>> = {
  create_expense: { amount: 240, category: "repairs" },
  upload_to_files: { files: [receipt(7)] },
  attach_file: { target_type: "home", files: [receipt(8)] },
  run_irrigation_zone: { zone: "Front lawn", minutes: 5 },
  stop_irrigation_zone: { zone: "Front lawn" },
};

const hosts = [
  { name: "Claude Desktop", protocol: "2025-11-25" },
  { name: "Claude Code", protocol: "2025-11-25", answer: ticked },
  { name: "Claude Code", protocol: "2026-07-28", answer: ticked },
  { name: "VS Code", protocol: "2025-11-25", answer: ticked },
];

describe("the manual's settings", { timeout: 120_000 }, () => {
  for (const { name, protocol, answer } of hosts) {
    it(`work for a client like ${name} under protocol ${protocol}`, async (t) => {
      const { casa, client, call } = await startHost(t, documentedArgs(name), protocol, answer);
      const instructions = client.getInstructions() ?? "";
      assert(instructions.length <= 2048, `${instructions.length} characters`);
      assert.match(instructions, /Today is \w+, \d{4}-/);
      const { text } = await call("read_instructions");
      assert.match(text, /Today is \w+, \d{4}-/);
      assert(text.includes(receipt(7)), text);

      for (const [tool, args] of Object.entries(writes)) {
        const { text, done } = await call(tool, args);
        assert(done, text);
      }
      // Casa is told of an approval only if the server has seen one.
      assert.deepEqual(
        casa.writes.map((w) => [w.tool, w.ownerConfirmed === true]),
        Object.keys(writes).map((tool) => [tool, answer !== undefined]),
      );
    });
  }

  const unasked: Record<string, ElicitResult | undefined> = {
    "has no forms": undefined,
    "declines forms unseen": { action: "decline" },
  };
  for (const [how, answer] of Object.entries(unasked)) {
    it(`send nothing and name the remedy in a host that ${how}`, async (t) => {
      const { casa, call } = await startHost(t, documentedArgs("Claude Code"), "2025-11-25", answer);
      for (const [tool, args] of Object.entries(writes)) {
        const { text, done } = await call(tool, args);
        assert(!done);
        assert.match(text, /add -host-approves/);
      }
      assert.deepEqual(casa.writes, []);
    });
  }
});
