import { GATE, groupAddresses, SETTLE } from '../compile/addresses.ts';
import { EksmithError } from '../errors.ts';
import { MARKS } from '../settle/marks.ts';
import { pausedError } from '../settle/run-context.ts';
import { isPaused } from '../settle/work.ts';
import { currentObject, nameIn } from '../terraform/state.ts';
import { plural } from '../words.ts';
import { type ApplyOptions, getConsent } from './apply.ts';
import { progress } from './host.ts';
import { awsOf } from './project.ts';
import { inWorkspace } from './workspace.ts';

/**
 * Replaces a group's nodes with identical ones. It marks the instances and has the engine run settle, under the
 * state's lock. If that stops, this or any apply goes on with the instances that are still marked.
 */
export function roll(key: string, options: ApplyOptions = {}): Promise<{ group: string; nodes: number }> {
  return inWorkspace(options, async ({ project, engine, planFile }) => {
    const { groups } = project.cluster;
    const wanted = groups.find((group) => group.key === key);
    if (!wanted)
      throw new EksmithError(
        'invalid-input',
        `There is no group ${key}. Choose one of ${groups.map((group) => group.key).join(', ')}.`,
      );
    if (wanted.hold) throw new EksmithError('refused', `${key} is held. Lift the hold first.`);

    progress(options, 'Planning');
    const { cloud } = await awsOf(project);
    const [saved, state, live] = await Promise.all([
      engine.plan(planFile, [`-replace=${SETTLE}`]),
      engine.state(),
      cloud.groups(),
    ]);
    const others = saved.changes
      .map(({ address }) => address)
      .filter((address) => address !== SETTLE && address !== GATE);
    const recorded = currentObject(state, groupAddresses(wanted).group);
    const group = recorded && live.find((each) => each.type === wanted.type && each.name === nameIn(recorded));
    if (!group || others.length > 0) {
      throw new EksmithError(
        'refused',
        `There are changes to apply first (${others.slice(0, 3).join(', ') || key}). Run \`eksmith apply\`.`,
      );
    }
    if (isPaused([group])) throw pausedError();

    const { machines } = await cloud.inspect([group], []);
    const all = group.instances.map(({ id }) => id);
    const marked = all.filter((id) => machines.get(id)?.tags.get(id)?.[MARKS.recycle]);
    const ids = marked.length > 0 ? marked : all;
    await getConsent(options, `Drain and replace ${plural(ids.length, 'node')} of ${key}?`);
    await cloud.tagResources(ids, { set: { [MARKS.recycle]: 'true' } });
    await engine.apply(saved);
    return { group: key, nodes: ids.length };
  });
}
