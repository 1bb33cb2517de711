import t from 'tap';
import { freePort, mustRun } from './processes.ts';

t.test('no port is handed out twice, in one process or two', async (t) => {
  const own = await Promise.all(Array.from({ length: 2000 }, freePort));
  const script = `import { freePort } from './test/support/processes.ts';
    console.log(JSON.stringify(await Promise.all(Array.from({ length: 2000 }, freePort))));`;
  const others = JSON.parse(await mustRun(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]));
  t.equal(new Set([...own, ...others]).size, 4000);
});
