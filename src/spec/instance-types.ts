export type Architecture = 'x86_64' | 'arm64';
export type Accelerator = 'nvidia' | 'neuron';

export interface Hardware {
  architecture: Architecture;
  accelerator?: Accelerator;
}

/** Reads the hardware from AWS's naming rules, so that a new instance type needs no new release of eksmith. */
export function hardwareOf(instanceType: string): Hardware {
  const [family = ''] = instanceType.split('.');
  // Graviton is a "g" straight after the generation. The "-gb" types pair their GPUs with Arm CPUs.
  const architecture = /^a1$|^[a-z]+\d+g|-gb\d/.test(family) ? 'arm64' : 'x86_64';
  if (/^(inf|trn)\d/.test(family)) return { architecture, accelerator: 'neuron' };
  if (/^(p|gr?)\d/.test(family) && family !== 'g4ad') return { architecture, accelerator: 'nvidia' };
  return { architecture };
}

/** Whether a type is older than the Nitro system. AWS adds no more of those. */
export function predatesNitro(instanceType: string): boolean {
  return /^([cm][1-4]|t[12]|r[34]|x1e?|d2|h1|i[23]|f1|g[23]s?|p[23])\.(?!metal)/.test(instanceType);
}
