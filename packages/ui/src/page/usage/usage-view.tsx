import type { GpuHours, UsageReport } from '@headway-k8s/inspect';
import type { Replies } from '../../protocol.js';
import { scopeOf, useParam } from '../data/links.js';
import { useReply } from '../data/use-reply.js';
import { Legend } from '../parts/bar.js';
import { Facts } from '../parts/facts.js';
import { Select } from '../parts/select.js';
import { Answered, Empty, Unseen } from '../parts/states.js';
import { Table, type Column } from '../parts/table.js';
import { View } from '../parts/view.js';
import { hoursText, inWords, percent } from '../text/format.js';
import { BarChart, type Series } from './chart.js';

type Row = UsageReport['rows'][number];
type Loss = Replies['usage']['losses'][number];

const PAUSE_MS = 30_000;
const PERIODS = [
  ['1', '24 hours'],
  ['7', '7 days'],
  ['30', '30 days'],
] as const;
const GROUPINGS = [
  ['namespace', 'Namespace'],
  ['queue', 'LocalQueue'],
  ['cluster-queue', 'ClusterQueue'],
  ['flavor', 'Flavor'],
] as const;

/** Any other cause is the reason of a stall. */
const LOSSES: Partial<Record<string, readonly [title: string, colour: string]>> = {
  Failure: ['Lost to failure', 'suspect'],
  Preemption: ['Lost to preemption', 'borrowed'],
  Starting: ['Starting', 'idle'],
  Stopping: ['Stopping', 'idle'],
  NoPod: ['Idle, with no Pod', 'idle'],
};

const useful = (hours: GpuHours) =>
  Math.max(0, hours.running - hours.lostToFailure - hours.lostToPreemption);

const SERIES: readonly Series<GpuHours>[] = [
  { title: 'Useful', colour: 'used', of: useful },
  { title: 'Stalled', colour: 'stalled', of: ({ stalled }) => stalled },
  { title: 'Lost to failure', colour: 'suspect', of: ({ lostToFailure }) => lostToFailure },
  {
    title: 'Lost to preemption',
    colour: 'borrowed',
    of: ({ lostToPreemption }) => lostToPreemption,
  },
  {
    title: 'Starting, stopping or idle',
    colour: 'idle',
    of: ({ reserved, running, stalled }) => Math.max(0, reserved - running - stalled),
  },
];

function ByOwner({ rows, title }: { readonly rows: readonly Row[]; readonly title: string }) {
  const columns: Column<Row>[] = [
    { title, cell: ({ name }) => name },
    { title: 'Reserved', look: 'number', cell: ({ reserved }) => hoursText(reserved) },
    ...SERIES.map(({ title: heading, of }): Column<Row> => ({
      title: heading,
      look: 'number',
      cell: (row) => hoursText(of(row)),
    })),
    { title: 'Share useful', look: 'number', cell: (row) => percent(useful(row), row.reserved) },
  ];
  return (
    <section className="card figure">
      <header>
        <h2>By {title === 'Namespace' || title === 'Flavor' ? title.toLowerCase() : title}</h2>
        <Legend of={Object.fromEntries(SERIES.map((one) => [one.colour, one.title]))} />
      </header>
      <BarChart label={`GPU-hours by ${title}`} rows={rows} series={SERIES} />
      <Table label={`By ${title}`} columns={columns} rows={rows} keyOf={({ name }) => name} />
    </section>
  );
}

function ByCause({ losses }: { readonly losses: readonly Loss[] }) {
  const rows = losses.map(({ name, hours }) => {
    const [title, colour] = LOSSES[name] ?? [inWords(name), 'stalled'];
    return { name: title, colour, hours };
  });
  const series = SERIES.map(({ title, colour }) => ({
    title,
    colour,
    of: (row: (typeof rows)[number]) => (row.colour === colour ? row.hours : 0),
  }));
  const all = rows.reduce((sum, { hours }) => sum + hours, 0);
  const columns: Column<Loss>[] = [
    { title: 'Cause', cell: ({ name }) => name },
    { title: 'GPU-hours', look: 'number', cell: ({ hours }) => hoursText(hours) },
    { title: 'Share of the loss', look: 'number', cell: ({ hours }) => percent(hours, all) },
  ];
  if (rows.length === 0) return null;
  return (
    <section className="card figure halves">
      <header>
        <h2>By cause of loss</h2>
      </header>
      <BarChart label="Lost GPU-hours by cause" rows={rows} series={series} />
      <Table label="By cause of loss" columns={columns} rows={rows} keyOf={({ name }) => name} />
    </section>
  );
}

function Report({ report, title }: { readonly report: Replies['usage']; readonly title: string }) {
  const { source, rows, total, losses, unseen } = report;
  return (
    <>
      {source === 'jobs' && (
        <p className="notice plain">
          This counts the whole lives of the queued jobs that still exist. For the history of
          deleted jobs too, start the page with <code>--prometheus</code>.
        </p>
      )}
      <Unseen what={unseen} />
      {rows.length === 0 ? (
        <Empty title="No GPU-hours in this period">
          They are counted while a queued job holds quota for GPUs.
        </Empty>
      ) : (
        <>
          <Facts
            look="figures"
            of={{
              Reserved: hoursText(total.reserved),
              Useful: hoursText(useful(total)),
              Lost: hoursText(Math.max(0, total.reserved - useful(total))),
              'Share useful': percent(useful(total), total.reserved),
            }}
          />
          <ByOwner rows={rows} title={title} />
          <ByCause losses={losses} />
        </>
      )}
    </>
  );
}

export default function UsageView({ namespace }: { readonly namespace: string }) {
  const [daysInUrl, setDays] = useParam('days');
  const [byInUrl, setBy] = useParam('by');
  const [days] = PERIODS.find(([value]) => value === daysInUrl) ?? PERIODS[1];
  const [by, title] = GROUPINGS.find(([value]) => value === byInUrl) ?? GROUPINGS[0];
  const answer = useReply('usage', { ...scopeOf(namespace), days, by }, PAUSE_MS);
  const choices = (
    <div className="toolbar">
      <Select label="Last" value={days} options={PERIODS} onChange={setDays} />
      <Select label="By" value={by} options={GROUPINGS} onChange={setBy} />
    </div>
  );
  return (
    <View title="GPU-hours" aside={choices}>
      <Answered
        answer={answer}
        ifForbidden="Choose a namespace in which you may list Workloads, at the top of the page."
      >
        {(report) => <Report report={report} title={title} />}
      </Answered>
    </View>
  );
}
