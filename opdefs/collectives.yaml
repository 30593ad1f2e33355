# What processes do together. `group` is 0 for all of them, or a number from `new_group`, and a rank is a place in that
# group. The examples are those of a world of one rank.

- op: all_reduce
  doc: Replaces each element with its reduction over the ranks of the group. Every rank gets the same bits.
  signature: "(Tensor! tensor, Choice[sum|product|min|max|mean] reduce = sum, int group = 0) -> Tensor!"
  <<: &kernel {collective: true, method: false, primitive: true, dtypes: [all]}
  shape: reducible
  examples:
    - {tensor: [1.0, 2.0], reduce: mean, result: [1.0, 2.0]}

- op: all_gather
  doc: Writes every rank's `input` to `output`, in the order of the ranks, stacked or joined along the first dimension.
  signature: "(Tensor! output, Tensor input, int group = 0) -> Tensor!"
  <<: *kernel
  shape: output_of_input_dtype
  examples:
    - {output: [[0.0, 0.0]], input: [1.0, 2.0], result: [[1.0, 2.0]]}

- op: all_gather
  overload: list
  doc: Writes each rank's `input` to the tensor at that rank's place in `outputs`.
  signature: "(Tensor![] outputs, Tensor input, int group = 0) -> Tensor![]"
  <<: &composite {collective: true, method: false}
  compose: gather_into_list
  uses: [all_gather, copy_]
  examples:
    - {outputs: [[0.0, 0.0]], input: [1.0, 2.0], result: [[1.0, 2.0]]}

- op: reduce_scatter
  doc: Reduces `input` over the ranks, and writes to `output` this rank's part of its first dimension.
  signature: "(Tensor! output, Tensor input, Choice[sum|product|min|max|mean] reduce = sum, int group = 0) -> Tensor!"
  <<: *kernel
  shape: reducible_into_output
  examples:
    - {output: [0.0, 0.0], input: [[1.0, 2.0]], result: [1.0, 2.0]}

- op: reduce_scatter
  overload: list
  doc: Reduces `inputs` over the ranks, and writes to `output` the one at this rank's place.
  signature: "(Tensor! output, Tensor[] inputs, Choice[sum|product|min|max|mean] reduce = sum, int group = 0) -> Tensor!"
  <<: *composite
  compose: scatter_from_list
  uses: [reduce_scatter, copy_]
  examples:
    - {output: [0.0, 0.0], inputs: [[1.0, 2.0]], result: [1.0, 2.0]}

- op: broadcast
  doc: Copies the tensor of the rank `group_src` to that of every other.
  signature: "(Tensor! tensor, int group_src, int group = 0) -> Tensor!"
  <<: *kernel
  shape: any_written_tensor
  examples:
    - {tensor: [1.0, 2.0], group_src: 0, result: [1.0, 2.0]}

- op: all_to_all
  doc: >-
    Cuts the first dimension of `input` into a part for each rank, and joins in `output` the parts meant for this rank.
    The split sizes count rows; without them, the parts are equal.
  signature: >-
    (Tensor! output, Tensor input, int[]? output_split_sizes = None, int[]? input_split_sizes = None, int group = 0)
    -> Tensor!
  <<: *kernel
  shape: rows_of_one_shape
  examples:
    - {output: [0.0, 0.0], input: [1.0, 2.0], result: [1.0, 2.0]}

- op: all_to_all
  overload: list
  doc: Sends each of `inputs` to the rank at its place, and receives each of `outputs` likewise. Their shapes may differ.
  signature: "(Tensor![] outputs, Tensor[] inputs, int group = 0) -> Tensor![]"
  <<: *composite
  compose: exchange_lists
  uses: [check_agreement, all_to_all, copy_]
  examples:
    - {outputs: [[0.0, 0.0]], inputs: [[1.0, 2.0]], result: [[1.0, 2.0]]}

- op: send
  doc: Waits for the rank `group_dst` to call `recv` with the same tag, and sends it the tensor. The result is empty.
  signature: "(Tensor tensor, int group_dst, int group = 0, int tag = 0) -> Tensor"
  <<: *kernel
  shape: sendable

- op: recv
  doc: Writes to the tensor what the rank `group_src` sends with the same tag.
  signature: "(Tensor! tensor, int group_src, int group = 0, int tag = 0) -> Tensor!"
  <<: *kernel
  shape: any_written_tensor

- op: next_sender
  doc: Waits until some rank is sending to this one with the tag, and gives that rank, for `recv`.
  signature: "(int group = 0, int tag = 0) -> Tensor"
  <<: &control {collective: true, primitive: true, dtypes: [int64]}
  shape: one_integer

- op: barrier
  doc: Waits until every rank of the group has called it. The result is empty.
  signature: "(int group = 0) -> Tensor"
  <<: *control
  shape: no_integers

- op: check_agreement
  doc: >-
    Fails on every rank unless all give the same `values`, and what each has in `sent` at another's place is what that
    one has in `expected` at the sender's. With `peer`, only this rank and that one take part. The result is empty.
  signature: "(int[] values, int[] sent = [], int[] expected = [], int? peer = None, int group = 0, int tag = 0) -> Tensor"
  <<: *control
  shape: no_integers

- op: init_process_group
  doc: >-
    Joins the other processes of the job, as any first collective op does, and sets how many seconds a call waits for
    them: 300 by default. The result is empty.
  signature: "(float? timeout = None) -> Tensor"
  <<: *control
  shape: no_integers

- op: new_group
  doc: >-
    Gives the number of a new group of those ranks of the world, in rising order; by default of all. Every rank calls
    it, member or not. The time limit is by default the world's.
  signature: "(int[]? ranks = None, float? timeout = None) -> Tensor"
  <<: *control
  shape: one_integer

- op: destroy_process_group
  doc: Ends a group. Group 0 stands for all others, and itself stays usable. The result is empty.
  signature: "(int group = 0) -> Tensor"
  <<: *control
  shape: no_integers

- op: group_info
  doc: >-
    Gives this process's rank in the group or -1, the group's size, and its time limit in milliseconds. The size is 0 if
    there is no such group.
  signature: "(int group = 0) -> Tensor"
  <<: *control
  shape: three_integers

- op: get_rank
  doc: Gives this process's rank in the group, or -1 if it is not a member.
  signature: "(int group = 0) -> Scalar"
  <<: *composite
  compose: read_rank
  uses: [group_info]

- op: get_world_size
  doc: Gives the number of ranks in the group.
  signature: "(int group = 0) -> Scalar"
  <<: *composite
  compose: read_size
  uses: [group_info]
