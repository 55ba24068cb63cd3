// Loaded ahead of every program that the benchmark starts, Hookwright included. It is idle until it is asked something.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { isMainThread } from 'node:worker_threads';

const ASKED = 'bench:answers';

/** Lets the benchmark call these functions. Until then, a question about one of them is answered with nothing. */
export function answerWith(functions) {
  process.emit(ASKED, functions);
}

function listen() {
  const session = new Session();
  const answers = {
    peakRssMb: () => process.resourceUsage().maxRSS / 1024,
    async startProfile() {
      session.connect();
      await session.post('Profiler.enable');
      await session.post('Profiler.start');
    },
    async saveProfile(file) {
      writeFileSync(file, JSON.stringify((await session.post('Profiler.stop')).profile));
      session.disconnect();
    },
  };
  process.on(ASKED, (functions) => Object.assign(answers, functions));
  process.on('message', async ({ id, question, argument }) => {
    process.send({ id, answer: await answers[question]?.(argument) });
  });
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
}

// tsx loads this file a second time for a program that imports it.
if (isMainThread && process.listenerCount(ASKED) === 0) listen();
