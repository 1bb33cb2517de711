import t from 'tap';
import { isRootUser, matchesImage, parseImage } from '../../../src/policy/fsgroup/images.ts';

const digest = `sha256:${'a'.repeat(64)}`;

t.test('names are read as a runtime reads them', async (t) => {
  for (const [image, ...parts] of [
    ['redis', 'docker.io', 'library/redis', undefined, undefined],
    ['redis:7', 'docker.io', 'library/redis', '7', undefined],
    ['index.docker.io/grafana/grafana:11.0', 'docker.io', 'grafana/grafana', '11.0', undefined],
    ['localhost/app', 'localhost', 'app', undefined, undefined],
    [`Reg.example:5000/a/b__c:v1@${digest}`, 'reg.example:5000', 'a/b__c', 'v1', digest],
  ]) {
    t.strictSame(Object.values(parseImage(image)), parts, image);
  }
  for (const image of ['', 'App', 'a:', 'a/../b', 'a?b', 'a.io/b#c', 'u@a.io/b', 'a@md5:0', 'a\n', 'a'.repeat(513)]) {
    t.equal(parseImage(image), undefined, JSON.stringify(image.slice(0, 20)));
  }
});

t.test('patterns', async (t) => {
  for (const [pattern, image, matches] of [
    ['grafana/grafana', 'grafana/grafana:11', true],
    ['docker.io/bitnami/*', `bitnami/redis:7@${digest}`, true],
    ['*:*-rootless', 'gitea/gitea:1-rootless', true],
    ['*:*-rootless', 'gitea/gitea:1', false],
    ['reg.example:5000/app', 'reg.example:5000/app:1', true],
    ['reg.example/*', 'reg.example.org/app', false],
    ['grafana/grafana', 'grafana/grafana-oss', false],
    ['ab*ba', 'aba', false],
  ]) {
    t.equal(matchesImage([pattern], image), matches, `${pattern} and ${image}`);
  }
});

t.test('users', async (t) => {
  for (const user of ['', '0', '00', 'root', 'root:1000', '0:0', ':1000']) t.ok(isRootUser(user), user);
  for (const user of ['472', '1001:0', 'nobody', 'rootless', '01']) t.notOk(isRootUser(user), user);
});
