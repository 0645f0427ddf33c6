import type { JobSummary } from '@headway-k8s/inspect';
import {
  flexRender,
  functionalUpdate,
  getCoreRowModel,
  useReactTable,
  type Header,
} from '@tanstack/react-table';
import { useWindowVirtualizer } from '@tanstack/react-virtual';
import { useMemo, useState } from 'react';
import { COLUMNS } from './columns.js';
import type { Order } from './selection.js';

interface Props {
  readonly jobs: readonly JobSummary[];
  readonly hasNamespaces: boolean;
  readonly order: Order;
  readonly onSort: (text: string) => void;
}

const ROW_HEIGHT = 54;
const DIRECTIONS = { asc: 'ascending', desc: 'descending' } as const;

function Heading({ header: { column } }: { readonly header: Header<JobSummary, unknown> }) {
  const direction = column.getIsSorted();
  const title = column.columnDef.header as string;
  return (
    <th scope="col" className={column.id} aria-sort={direction ? DIRECTIONS[direction] : undefined}>
      {column.getCanSort() ? (
        <button type="button" onClick={column.getToggleSortingHandler()}>
          {title}
        </button>
      ) : (
        title
      )}
    </th>
  );
}

/** Only the rows in sight exist, and only they go to the table, whose model of each row is costly. */
export function JobTable({ jobs, hasNamespaces, order, onSort }: Props) {
  const [body, setBody] = useState<HTMLElement | null>(null);
  const top = body ? body.getBoundingClientRect().top + scrollY : 0;
  const list = useWindowVirtualizer({
    count: jobs.length,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    scrollMargin: Math.round(top),
  });
  const items = list.getVirtualItems();
  const start = items[0]?.index ?? 0;
  const inSight = useMemo(
    () => jobs.slice(start, start + items.length),
    [jobs, start, items.length],
  );
  const table = useReactTable({
    data: inSight,
    columns: COLUMNS,
    getCoreRowModel: getCoreRowModel(),
    getRowId: ({ uid }) => uid,
    manualSorting: true,
    manualPagination: true,
    sortDescFirst: false,
    enableMultiSort: false,
    enableSortingRemoval: false,
    state: { sorting: [order], columnVisibility: { namespace: hasNamespaces } },
    onSortingChange(update) {
      const [{ id, desc } = order] = functionalUpdate(update, [order]);
      onSort(desc ? `-${id}` : id);
    },
  });

  const above = (items[0]?.start ?? 0) - list.options.scrollMargin;
  return (
    <table className="card jobs" aria-label="Jobs" aria-rowcount={jobs.length + 1}>
      <thead>
        <tr aria-rowindex={1}>
          {table.getFlatHeaders().map((header) => (
            <Heading key={header.id} header={header} />
          ))}
        </tr>
      </thead>
      <tbody ref={setBody} style={{ height: list.getTotalSize(), paddingTop: above }}>
        {table.getRowModel().rows.map((row) => (
          <tr
            key={row.id}
            ref={list.measureElement}
            data-index={start + row.index}
            aria-rowindex={start + row.index + 2}
          >
            {row.getVisibleCells().map((cell) => (
              <td key={cell.id} className={cell.column.id}>
                {flexRender(cell.column.columnDef.cell, cell.getContext())}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
