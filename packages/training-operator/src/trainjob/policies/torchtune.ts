// A trainer whose whole command is `tune run` gets its recipe and configuration chosen for it.
import { errorIf, sameJson, type FieldError } from '@headway-k8s/core';
import { NODE } from '@headway-k8s/jobs';
import { RENDEZVOUS_PORT, trainerAmong, type PolicyContext } from './policy.js';

interface Layout {
  readonly head: string;
  readonly nodes: number;
  readonly gpus: number;
  readonly processes: number | 'auto';
}

const ENTRYPOINT = ['tune', 'run'];

/** What torchtune has a configuration for, besides a full fine-tuning and LoRA on one node. */
const MODELS = new Map([
  ['llama3_2/1B', ['_qlora_single_device']],
  ['llama3_2/3B', ['_qlora_single_device']],
  ['llama3_3/70B', ['_qlora_single_device', '_qlora', '_full_multinode']],
  ['qwen2_5/1.5B', []],
]);

/** These follow from where the runtime's initializers put their files. */
const RUNTIME_SETTINGS = [
  'output_dir',
  'tokenizer.path',
  'tokenizer.merges_file',
  'checkpointer.checkpoint_dir',
];
const isRuntimeSetting = (word: string) => RUNTIME_SETTINGS.includes(word.split('=')[0] ?? '');

export const isTorchTune = ({ spec }: PolicyContext) => sameJson(spec.trainer?.command, ENTRYPOINT);

/** The runtime `torchtune-llama3.2-1b` tunes `llama3_2/1B`. */
function modelOf({ spec }: PolicyContext): string {
  const [, family, size] = /^[^-]*-([^-]*)-([^-]*)$/.exec(spec.runtimeRef.name) ?? [];
  return family && size ? `${family.replaceAll('.', '_')}/${size.toUpperCase()}` : '';
}

function methodOf({ spec }: PolicyContext): 'full' | 'lora' | 'qlora' {
  const args = spec.trainer?.args ?? [];
  const isOn = (setting: string) =>
    args.some((arg) => arg.split('=')[0]?.includes(setting) && /^[^=]*=\s*true\s*$/i.test(arg));
  if (isOn('model.quantize_base') && !isOn('model.use_dora')) return 'qlora';
  return args.some((arg) => arg.includes('model.lora_attn_modules')) ? 'lora' : 'full';
}

function recipeOf(context: PolicyContext, { nodes, gpus, processes }: Layout) {
  if (nodes > 1) return { recipe: 'full_finetune_distributed', suffix: '_full_multinode' };
  const method = methodOf(context);
  const isSingle = processes === 1 || gpus === 1;
  return {
    recipe: `${method === 'full' ? 'full' : 'lora'}_finetune_${isSingle ? 'single_device' : 'distributed'}`,
    suffix: `_${method}${isSingle ? '_single_device' : ''}`,
  };
}

export function torchTuneErrors(context: PolicyContext, layout: Layout): FieldError[] {
  const model = modelOf(context);
  const extras = MODELS.get(model);
  if (!extras) {
    const message = `must name one of the models ${[...MODELS.keys()].join(', ')} for tune run, as torchtune-llama3.2-1b does`;
    return [{ field: 'spec.runtimeRef.name', message }];
  }
  const { suffix } = recipeOf(context, layout);
  const devices = extras.length > 0 ? ' on more than one device' : '';
  return [
    ...errorIf(
      layout.nodes > 1 && (!extras.includes(suffix) || methodOf(context) !== 'full'),
      'spec.trainer.numNodes',
      `must be 1, as torchtune has no such fine-tuning of ${model} on several nodes`,
    ),
    ...errorIf(
      suffix.startsWith('_qlora') && !extras.includes(suffix),
      'spec.trainer.args',
      `torchtune has no QLoRA for ${model}${devices}`,
    ),
    ...(context.spec.trainer?.args ?? []).flatMap((arg, index) =>
      errorIf(isRuntimeSetting(arg), `spec.trainer.args[${index}]`, 'is set by the runtime'),
    ),
  ];
}

export function torchTuneCommand(context: PolicyContext, layout: Layout): string[] {
  const { head, nodes, gpus, processes } = layout;
  const { recipe, suffix } = recipeOf(context, layout);
  const isDistributed = nodes > 1 || (processes === 'auto' ? gpus : processes) > 1;
  const pod = trainerAmong(context.runtime.template.spec.replicatedJobs)?.template.spec.template;
  const ofRuntime = pod?.spec.containers.find(({ name }) => name === NODE)?.command ?? [];
  return [
    ...ENTRYPOINT,
    ...(isDistributed ? [`--rdzv_endpoint=${head}:${RENDEZVOUS_PORT}`] : []),
    ...[recipe, '--config', modelOf(context) + suffix],
    ...ofRuntime.filter(isRuntimeSetting),
  ];
}
