import { memo, useMemo } from 'react';
import { Link } from 'wouter';
import type { NodeRoom } from '../../protocol.js';
import { nodeLink, useParam } from '../data/links.js';
import { useReply } from '../data/use-reply.js';
import { Badge } from '../parts/badge.js';
import { Bar, Legend } from '../parts/bar.js';
import { Facts } from '../parts/facts.js';
import { Answered, Empty, Unseen } from '../parts/states.js';
import { View } from '../parts/view.js';
import { number, plural } from '../text/format.js';
import { NodePanel } from './node-panel.js';
import { blocksOf, roomOf, type Rack } from './racks.js';

/** Each answer lists every Pod in the cluster. */
const PAUSE_MS = 15_000;
const MAX_CELLS = 16;
const COLOURS = { used: 'Used', free: 'Free', suspect: 'Suspect', unavailable: 'Unavailable' };

function NodeRow({ node }: { readonly node: NodeRoom }) {
  const { unit, allocatable, used, free } = roomOf([node]);
  const cells = unit === 'GPU' && allocatable <= MAX_CELLS ? allocatable : 1;
  const unavailable = allocatable - used - free;
  return (
    <li>
      <Link href={nodeLink(node.name)} className="node" style={{ ['--cells' as string]: cells }}>
        <span title={node.name}>{node.name}</span>
        <Bar
          whole={allocatable}
          parts={node.suspect ? { used, suspect: allocatable - used } : { used, unavailable }}
        />
        {node.suspect ? (
          <Badge tone="bad">Suspect</Badge>
        ) : (
          <span className="small" title={node.unavailable}>
            {node.unavailable ??
              (unit === 'GPU' ? `${number(free)} free` : `${plural(free, unit)} free`)}
          </span>
        )}
      </Link>
    </li>
  );
}

function RackCard({ rack: { name, nodes } }: { readonly rack: Rack }) {
  const { unit, allocatable, free } = roomOf(nodes);
  return (
    <article className={name ? 'card rack' : 'card rack wide'} aria-label={name || 'In no rack'}>
      <header>
        <h3>{name || 'In no rack'}</h3>
        <span className="small">
          {number(free)} of {plural(allocatable, unit)} free
        </span>
      </header>
      <ul>
        {nodes.map((node) => (
          <NodeRow key={node.name} node={node} />
        ))}
      </ul>
    </article>
  );
}

const NodeMap = memo(function NodeMap({ nodes }: { readonly nodes: readonly NodeRoom[] }) {
  const blocks = useMemo(() => blocksOf(nodes), [nodes]);
  const { unit, used, free } = roomOf(nodes);
  return (
    <>
      <Facts
        look="figures"
        of={{
          [`${unit}s used`]: number(used),
          [`${unit}s free`]: number(free),
          Nodes: number(nodes.length),
          Unavailable: number(nodes.filter((node) => node.unavailable).length),
          Suspect: number(nodes.filter((node) => node.suspect).length),
        }}
      />
      {blocks.map(({ name, racks }) => (
        <section key={name} className="block">
          <h2 className={name ? undefined : 'for-readers'}>{name || 'Racks'}</h2>
          <div className="racks">
            {racks.map((rack) => (
              <RackCard key={rack.name} rack={rack} />
            ))}
          </div>
        </section>
      ))}
    </>
  );
});

export function NodesView() {
  const answer = useReply('nodes', {}, ({ problem }) => (problem ? 3000 : PAUSE_MS));
  const [chosen, choose] = useParam('node');
  return (
    <View title="Nodes" aside={!!answer.data?.nodes.length && <Legend of={COLOURS} />}>
      <Answered
        answer={answer}
        ifForbidden="The map of racks takes the right to list Nodes, which an administrator can grant."
      >
        {({ nodes, unseen }) => (
          <>
            {unseen.length > 0 && (
              <p className="notice warn">Some Nodes may have less free than is shown.</p>
            )}
            <Unseen what={unseen} />
            {nodes.length > 0 ? (
              <NodeMap nodes={nodes} />
            ) : (
              <Empty title="The cluster has no Nodes" />
            )}
            {chosen && (
              <NodePanel
                name={chosen}
                node={nodes.find(({ name }) => name === chosen)}
                onClose={() => choose('')}
              />
            )}
          </>
        )}
      </Answered>
    </View>
  );
}
