import { World } from '../world.js';
import { VirtualCluster } from './cluster.js';
import { VirtualOperator } from './operator.js';

/** A world that is all in this process, on the virtual clock. */
export class VirtualWorld extends World {
  override readonly isVirtual = true;

  protected override startCluster(options) {
    return new VirtualCluster().start(options);
  }

  protected override async installProgram({ operator }, args: string[]) {
    return new VirtualOperator(this.cluster, operator, args, this.dashboard);
  }
}
