"""The learners on Dask: rows stay on the workers, and only questions and sums travel.

`partition` reads the rows, `value_counts` and `training` encode them alike everywhere, and `shards`
is what learners call. Behind it, the client's `coordinator` talks to each worker's `host`.
"""

from glasstree.errors import require_extra

require_extra("cluster", "dask", "distributed", "pandas", "pyarrow")

from glasstree.cluster.training import training_on_cluster  # noqa: E402

__all__ = ["training_on_cluster"]
