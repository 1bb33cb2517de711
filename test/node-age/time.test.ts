import t from 'tap';
import { formatAge, formatTime, parseTime } from '../../src/node-age/time.ts';
import { OLD, seconds } from './support.ts';

const now = seconds('2025-01-01T00:00:00Z');

t.test('reads each form of a time', async (t) => {
  for (const [text, time] of Object.entries({
    [OLD]: OLD,
    '2021-03-12 21:48:27z': OLD,
    '2021-03-12T21:48:27.999999999Z': OLD,
    '2021-03-13T03:18:27+05:30': OLD,
    '2021-03-12 16:48:27 -0500': OLD,
    ' 1615585707 ': OLD,
    '2020-02-29': '2020-02-29T00:00:00Z',
    '1970-01-01': '1970-01-01T00:00:00Z',
    '550d': '2023-07-01T00:00:00Z',
    '1y1d1h1m1s': '2023-12-31T22:58:59Z',
  })) {
    t.equal(formatTime(parseTime(text, now)), time, text);
  }
});

t.test('refuses a time that is impossible, ambiguous or out of range', async (t) => {
  for (const [message, texts] of Object.entries({
    impossible: ['2021-02-29', '2021-04-31', '2021-13-01', '2021-03-12T24:00:00Z', '2021-03-12T10:00:00+25:00'],
    'no time zone': ['2021-03-12 21:48:27'],
    ambiguous: ['2021', '20210312', '550'],
    future: ['2025-01-01T00:00:01Z', '1615585707000', '9'.repeat(400)],
    'before 1970': ['0001-01-01', '100y', `${'9'.repeat(400)}d`],
    'not a time': ['', '01/02/2021', 'yesterday', '-5d', '1.5y'],
  })) {
    for (const text of texts) t.throws(() => parseTime(text, now), new RegExp(message), text.slice(0, 30));
  }
});

t.test('shows an age as kubectl does', async (t) => {
  const [minute, hour, day] = [60, 3600, 86_400];
  const ages = [
    -2,
    -1,
    119,
    120,
    150,
    179 * minute,
    3.5 * hour,
    47 * hour,
    50 * hour,
    729 * day,
    800 * day,
    3000 * day,
  ];
  t.equal(ages.map(formatAge).join(' '), '<invalid> 0s 119s 2m 2m30s 179m 3h30m 47h 2d2h 729d 2y70d 8y');
});
