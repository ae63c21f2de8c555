import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { merge } from '../../src/spec/merge.ts';
import type { Deployment } from './deployment.ts';

export function blocksOf(page: string, ...languages: string[]) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
  const blocks = [...text.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
  return blocks.filter(({ language }) => languages.includes(language));
}

/** A page's blocks as steps to take in a cluster's folder: YAML is merged into the file, and a script is run. */
export function stepsOf(page: string) {
  return blocksOf(page, 'sh', 'yaml').map(({ language, code }) => async (cluster: Deployment) => {
    if (language === 'sh') return (await cluster.succeed('sh', '-ec', code)).output;
    Object.assign(cluster.file, merge(cluster.file, parse(code)));
    return '';
  });
}
