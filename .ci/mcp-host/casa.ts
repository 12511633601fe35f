import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";

/** A write that the sandbox has carried out. */
export interface Write {
  tool: string;
  id?: string;
  ownerConfirmed?: boolean;
}

/** The sandbox, with Casa's real quota, behind a proxy that records writes and can delay their responses. */
export class Casa {
  url = "";
  readonly writes: Write[] = [];
  /** Runs between a write and its response. */
  beforeAnswer: () => Promise<unknown> = async () => {};

  private constructor(
    private readonly sandboxURL: string,
    readonly key: string,
  ) {}

  static async start(t: TestContext): Promise<Casa> {
    const sandbox = spawn("./sandbox", { env: {}, stdio: ["ignore", "pipe", "ignore"] });
    t.after(() => void sandbox.kill());
    const exported: string[] = [];
    for await (const line of createInterface(sandbox.stdout)) {
      exported.push(line.slice(line.indexOf("=") + 1));
      if (exported.length === 2) break;
    }
    const casa = new Casa(exported[0], exported[1]);

    const relay = createServer((req, res) => casa.relay(req, res).catch(() => res.destroy())).listen(0, "127.0.0.1");
    relay.keepAliveTimeout = 0; // A write on a connection that is closing would have an unknown outcome.
    t.after(() => relay.close().closeAllConnections());
    await once(relay, "listening");
    casa.url = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
    return casa;
  }

  /** Uses up the minute's calls, as another program with the same key would. */
  async spendQuota(): Promise<void> {
    for (let status = 0; status !== 429; ) {
      const answer = await this.send("/api/agent/external/tools", '{"tool":"list_tasks","args":{}}');
      await answer.text();
      status = answer.status;
    }
  }

  private send(path: string, body: string): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.key}`, "Content-Type": "application/json" };
    return fetch(this.sandboxURL + path, body ? { method: "POST", headers, body } : { headers });
  }

  private async relay(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const body = await text(req);
    const answer = await this.send(req.url ?? "/", body);
    const reply = await answer.text();
    const call: Partial<Write> = JSON.parse(body || "{}");
    const result: { ok?: boolean; created?: { id: string } } = JSON.parse(reply);
    if (call.tool && !call.tool.startsWith("list_") && result.ok) {
      this.writes.push({ tool: call.tool, id: result.created?.id, ownerConfirmed: call.ownerConfirmed });
      await this.beforeAnswer();
    }
    const retryAfter = answer.headers.get("Retry-After");
    if (retryAfter) res.setHeader("Retry-After", retryAfter);
    res.writeHead(answer.status, { "Content-Type": "application/json" }).end(reply);
  }
}
