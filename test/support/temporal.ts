/** The suite's shared Temporal server. Test files run side by side, so each takes a task queue of its own. */
export function temporalAddress(): string {
  const address = process.env.TEST_TEMPORAL_ADDRESS;
  if (!address) throw new Error("The shared Temporal server is started by jest's global setup. Run `npm test`.");
  return address;
}
