// Start `answer` with Temporal's TypeScript SDK, and print its result.
import { randomUUID } from "node:crypto";
import { Client, Connection } from "@temporalio/client";

type Question = { agent: string; query: string };
type Answer = { id: string; outcome: string; answer: string; answered_by: "agent" | "human" | "fallback" };

const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS ?? "localhost:7233" });
const answer = await new Client({ connection }).workflow.execute<(question: Question) => Promise<Answer>>("answer", {
  taskQueue: process.env.HANDRAISE_TASK_QUEUE ?? "handraise",
  // The workflow's id is the request's id.
  workflowId: randomUUID(),
  args: [{ agent: "support", query: process.argv[2] ?? "Where is my parcel?" }],
});
console.log(JSON.stringify(answer, null, 2));
await connection.close();
