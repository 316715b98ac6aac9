// @ts-check
// Places orders from JavaScript, and reads and posts their IDs back.
// Usage: node client.mjs VICTIM_PID ADDRESS...; it kills the first replica halfway.
import assert from "node:assert/strict";

/** @typedef {{id: string, number: string, item: string, replaces: string | null}} Order */

const [victim, ...addresses] = process.argv.slice(2);
let alive = addresses;
let turn = 0;

/** @param {string} path @param {object} [body] @returns {Promise<Response>} */
async function call(path, body) {
  const address = alive[turn++ % alive.length];
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(`http://${address}${path}`, body ? post : {});
    return new Response(await response.text(), response);
  } catch (error) {
    if (alive.includes(address)) throw error;
    return call(path, body);
  }
}

/** @param {string} path @param {object} [body] @returns {Promise<Order>} */
async function order(path, body) {
  const response = await call(path, body);
  assert.equal(response.status, 200);
  return response.json();
}

/** @type {Order[]} */
const placed = [];

/** @param {number} customer @returns {Promise<void>} */
async function shop(customer) {
  /** @type {string | null} */
  let replaces = null;
  for (let n = 0; n < 150; n++) {
    const made = await order("/orders", { item: `${customer}-${n}`, replaces });
    assert.equal(made.replaces, replaces);
    replaces = made.id;
    if (placed.push(made) === 1500) {
      alive = addresses.slice(1);
      process.kill(Number(victim), "SIGKILL");
    }
  }
}

for (const address of addresses) {
  for (let tries = 0; !(await fetch(`http://${address}/ready`)).ok; tries++) {
    assert.ok(tries < 1000);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
assert.match(await (await call("/metrics")).text(), /nivis_claims_total\{generator="orders"\} 1/);
assert.equal((await (await call("/openapi.json")).json()).components.schemas.Id.type, "string");
await Promise.all(Array.from({ length: 20 }, (_, customer) => shop(customer)));
for (const made of placed) {
  assert.deepEqual(await order(`/orders/${made.id}`), made);
  console.log(`${made.id}|${made.item}`);
}
assert.equal(await (await call(`/track/${placed[0].number}`)).text(), placed[0].item);
const rounded = await call("/orders", { item: "rounded", replaces: Number(placed[0].id) });
assert.equal(rounded.status, 422);
assert.match(await rounded.text(), /JavaScript may have rounded/);
