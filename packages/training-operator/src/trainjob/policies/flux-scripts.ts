// The scripts that put Flux in a trainer's Pod, and start it there.

export const FLUX_ROOT = '/mnt/flux';

export interface FluxInstance {
  /** What comes before the index in each node's host name. A DNS label, like `subdomain`. */
  readonly hostPrefix: string;
  readonly subdomain: string;
  readonly nodes: number;
  readonly tasksPerNode: number;
  readonly gpusPerNode: number;
}

/** Runs in the image that has Flux, which is a Spack view whose links lead to `/opt/software`. */
export const INSTALL_SCRIPT = `#!/bin/bash
set -eu
mkdir -p ${FLUX_ROOT}/view
cp -R /opt/views/._view/*/. ${FLUX_ROOT}/view
cp -R /opt/software ${FLUX_ROOT}/
`;

const firstOf = (count: number) => (count > 1 ? `0-${count - 1}` : '0');

/** Its arguments are the command to run on every node. With none, the instance waits for jobs. */
export function entrypointScript(instance: FluxInstance): string {
  const { hostPrefix, subdomain, nodes, tasksPerNode, gpusPerNode } = instance;
  const hosts = `${hostPrefix}[${firstOf(nodes)}]`;
  const gpus = gpusPerNode > 0 ? ` --gpus=${firstOf(gpusPerNode)}` : '';
  const gpusPerTask = Math.floor(gpusPerNode / tasksPerNode);
  const size = `-N ${nodes} -n ${nodes * tasksPerNode}${gpusPerTask > 0 ? ` -g ${gpusPerTask}` : ''}`;
  return `#!/bin/bash
set -eu
view=${FLUX_ROOT}/view
config=${FLUX_ROOT}/config
cp -Rn ${FLUX_ROOT}/software/. /opt/software/ || true

export PATH="$PATH:$view/bin" FLUX_RC_EXTRA="$view/etc/flux/rc1.d"
for packages in "$view"/lib/python3*/site-packages; do
  export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}$packages"
done
# A shell in the Pod sources this file to reach the instance.
printf 'export PATH=%q PYTHONPATH=%q fluxsocket=%q\\n' \\
  "$PATH" "$PYTHONPATH" "local://$config/run/flux/local" >${FLUX_ROOT}/flux-view.sh

rm -rf "$config"
mkdir -p "$config/etc" "$config/run/flux" "$config/state"
# Flux refuses a certificate that anyone else can read.
install -m 600 /curve/curve.cert "$config/curve.cert"
flux R encode --hosts='${hosts}' --cores=${firstOf(tasksPerNode)}${gpus} >"$config/R"
cat >"$config/etc/broker.toml" <<END
[access]
allow-guest-user = true
allow-root-owner = true
[resource]
path = "$config/R"
[bootstrap]
curve_cert = "$config/curve.cert"
default_port = 8050
default_bind = "tcp://\${FLUX_NETWORK_DEVICE:-eth0}:%p"
default_connect = "tcp://%h.${subdomain}:%p"
hosts = [{ host = "${hosts}" }]
[sched-fluxion-qmanager]
queue-policy = "\${FLUX_QUEUE_POLICY:-fcfs}"
END

broker=(flux broker --config-path="$config/etc" -Stbon.fanout=256
  -Srundir="$config/run/flux" -Sstatedir="$config/state"
  -Slocal-uri="local://$config/run/flux/local")
if [[ "\${HOSTNAME%%.*}" != ${hostPrefix}0 ]]; then
  # A broker fails if the first is lost, and ends well once the first has finished.
  until "\${broker[@]}"; do sleep 5; done
elif (($# > 0)); then
  exec "\${broker[@]}" flux run ${size} "$@"
else
  exec "\${broker[@]}" sleep infinity
fi
`;
}
