// The tags that eksmith writes on AWS resources. They are its only memory outside Terraform's state.

export const MARKS = {
  /** On a group: the id of the configuration that owns it. */
  owner: 'eksmith:owner',
  /** On a group and its instances: its key in the file. */
  group: 'eksmith:group',
  /** On an Auto Scaling group: a settle has succeeded since it was made. */
  settled: 'eksmith:settled',
  /** On an Auto Scaling group: its own rollout settings, which still apply once it has left the file. */
  rollout: 'eksmith:rollout',
  /** On an Auto Scaling group: settle must stop. */
  paused: 'eksmith:paused',
  /** On an Auto Scaling group: its nodes may carry our marks. The value lists the processes that we suspended. */
  busy: 'eksmith:busy',
  /** On an Auto Scaling group: "base+extra", the count before a roll and the nodes added for it. */
  surge: 'eksmith:surge',
  /** On a managed group's Auto Scaling group: the version of EKS's own template before an update began. */
  updating: 'eksmith:updating',
  /** On an instance: replace it, whatever it runs. */
  recycle: 'eksmith:recycle',
} as const;

export const AUTOSCALER_TAG = 'k8s.io/cluster-autoscaler/';
