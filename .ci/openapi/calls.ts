// tsc fails if a right call is rejected, or if a line under @ts-expect-error is accepted.
import type { operations } from "./api";

type Call = operations["callTool"]["requestBody"]["content"]["application/json"];

export const right: Call[] = [
  { tool: "list_tasks", args: {} },
  { tool: "create_task", args: { title: "Reseal the deck", priority: "high" }, correlationId: "run-42" },
  {
    tool: "create_expense",
    args: { amount: 240.5, category: "repairs" },
    attachments: [{ filename: "invoice.pdf", mimeType: "application/pdf", data: "JVBERi0=" }],
  },
];

export const wrong: Call[] = [
  // @ts-expect-error There is no such tool.
  { tool: "delete_task", args: {} },
  // @ts-expect-error The title is required.
  { tool: "create_task", args: { priority: "high" } },
  // @ts-expect-error An amount is a number.
  { tool: "create_expense", args: { amount: "240.50", category: "repairs" } },
  // @ts-expect-error The priority is not a listed one.
  { tool: "create_task", args: { title: "Reseal the deck", priority: "urgent" } },
  // @ts-expect-error These are the arguments of another tool.
  { tool: "create_note", args: { amount: 240.5, category: "repairs" } },
];
