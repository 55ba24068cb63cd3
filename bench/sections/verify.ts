import { figure, printTable, ratioBeside } from '../harness/report.js';
import { benchVerify } from '../verify.js';

export async function verify() {
  console.log('\nCalls a second of `hookwright/receiver` and of `standardwebhooks`, doing the same work.');
  printTable(
    (await benchVerify()).map(({ bytes, work, hookwright, standardwebhooks, ratio }) => ({
      work,
      bytes: figure(bytes),
      hookwright: figure(hookwright),
      standardwebhooks: figure(standardwebhooks),
      ratio: ratioBeside(ratio, '', { least: 2 }),
    })),
  );
}
