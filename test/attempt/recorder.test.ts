import { expect, test } from '@jest/globals';
import { Recorder } from '../../src/attempt/recorder.js';

test('an urgent report takes the gathered ones along, so that failures do not overtake successes', async () => {
  const commits = [];
  const db = { value: async (_sql, [reports]) => (commits.push(JSON.parse(reports)), ['late']) };
  const recorder = new Recorder(db);
  const reports = ['first', 'late', 'urgent'].map((delivery_id) => ({ delivery_id }));
  const decided = await Promise.all(reports.map((report) => recorder.record(report, report.delivery_id === 'urgent')));
  expect([commits, decided]).toEqual([[reports], [true, false, true]]);
});
