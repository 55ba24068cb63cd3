// The ceiling of any sender in Node: sign and send, and store nothing.
import { Agent } from 'undici';
import { closedLoop } from '../harness/load.js';
import { EVENT_TYPE, payloadOf, payloadTail, type Endpoint } from '../workload.js';
import { send, sign, targetOf, type Target } from './home-made.js';

const IN_FLIGHT = 64;

const settings: { endpoints: Endpoint[]; payloadBytes: number; deliveries: number } = JSON.parse(process.argv[2] ?? '');
const targets = settings.endpoints.map(targetOf);
const tail = payloadTail(settings.payloadBytes);
const agent = new Agent();

await closedLoop(IN_FLIGHT, settings.deliveries, (serial) => {
  const delivery = {
    id: `${serial}`,
    event_id: `${serial}`,
    endpoint_id: serial % targets.length,
    event_type: EVENT_TYPE,
  };
  const target = targets[delivery.endpoint_id] as Target;
  const body = Buffer.from(payloadOf(serial, 0, tail));
  return send(agent, target, sign(target, delivery, 1, body), body);
});
