// Usage: node ids.mjs ADDRESS...; takes IDs from the replicas in turn until its input is closed.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

const addresses = process.argv.slice(2);
const headers = { authorization: "Bearer s3cret", accept: "application/json" };
let open = true;
process.stdin.on("end", () => (open = false)).resume();

for (let turn = 0; open; turn++, await setTimeout(5)) {
  const url = `http://${addresses[turn % addresses.length]}${turn % 2 ? "/id" : "/ids?n=200"}`;
  let reply, text;
  try {
    reply = await fetch(url, { headers });
    text = await reply.text();
  } catch {
    continue; // The killed replica.
  }
  if (reply.status === 200) {
    console.log([JSON.parse(text)].flat().map(BigInt).join("\n"));
  } else {
    assert.deepEqual([reply.status, reply.headers.get("retry-after")], [503, "1"]);
    console.log("unavailable");
  }
}
