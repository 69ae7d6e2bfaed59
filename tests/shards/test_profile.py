"""A tree's profile, against rows counted one by one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import glasstree as gt
from glasstree.data.schema import Kind
from glasstree.model.edits import without
from glasstree.model.profile import score_bins
from glasstree.shards.profile import marked_complete, profiled
from glasstree.shards.seam import InMemory, Shard
from tests.random_trees import FORMS, naive_bands, probed, random_tree, with_codes


class Parts(InMemory):
    def gather(self, question, *args):
        return [question(part, *args) for part in self.state]


def made_up(form, seed, n_splits=15):
    tree = with_codes(random_tree(form, seed, n_splits), seed)
    table, rng = probed(tree, seed, 100), np.random.default_rng(seed)
    n, n_classes = table.n_rows, len(tree.target.classes)
    y = rng.integers(n_classes, size=n) if n_classes else rng.normal(size=n)
    return tree, with_no_small_band(Shard(table, y, rng.integers(4, size=n) / 2), tree)


def with_no_small_band(shard, tree):
    """The means of amounts are exact only then. tests/model/test_disclosure.py has the others."""
    return shard.subset(np.arange(len(shard.y)).repeat(1 if tree.target.classes else 5))


def assert_right(counts, bins, shard, n_classes):
    for band, (rows, outcomes) in enumerate(zip(counts.rows, counts.outcomes, strict=True)):
        weights = shard.weights * (bins == band)
        assert rows == weights.sum()
        if not rows:
            assert np.isnan(outcomes).all()
        else:
            observed = np.eye(n_classes)[shard.y] if n_classes else shard.y[:, None]
            assert outcomes == pytest.approx(weights @ observed / rows)


def assert_counted(tree, shard):
    n_classes = len(tree.target.classes)
    for table in tree.band_tables:
        bins = naive_bands(table.banding, shard.table)
        assert_right(tree.profile.counts(table.banding), bins, shard, n_classes)
    for place in set(tree.splits.column.tolist()):
        banding, counts = tree.profile.of_column(tree, place)
        assert counts.rows.sum() == shard.weights.sum()
        assert_right(counts, naive_bands(banding, shard.table), shard, n_classes)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(2))
def test_counts_are_right_when_made_saved_and_pruned(form, seed, tmp_path):
    tree, shard = made_up(form, seed)
    tree = marked_complete(profiled(tree, InMemory(shard)))
    gt.save(tree, tmp_path / "model.json")
    for own in (tree, gt.load(tmp_path / "model.json")):
        assert_counted(own, shard)
        histogram = own.score_histogram
        bins = score_bins(own, histogram.edges, own.scores(shard.table))
        assert_right(histogram.counts, bins, shard, len(tree.target.classes))
    smaller = without(tree, np.arange(tree.n_splits) % 4 == 3)
    gt.save(smaller, tmp_path / "model.json")
    assert_counted(gt.load(tmp_path / "model.json"), shard)
    assert smaller.score_histogram is None


@pytest.mark.parametrize("form", ["logit", "ordinary_regression"])
def test_any_partitioning_gives_the_same(form, monkeypatch):
    monkeypatch.setattr("glasstree.shards.profile._SAMPLE", 60)
    tree, shard = made_up(form, 0, 40)
    pieces = np.split(np.arange(len(shard.y)), [0, 7, 150])
    parts = [replace(shard.subset(rows), first_row=int(rows[:1].sum())) for rows in pieces]
    whole, joined = (profiled(tree, own).profile for own in (InMemory(shard), Parts(parts)))
    assert whole.scores.edges == joined.scores.edges
    assert (whole.scores.counts.rows == joined.scores.counts.rows).all()
    for (_, ours), (_, theirs) in zip(whole.counted, joined.counted, strict=True):
        assert (ours.rows == theirs.rows).all()
        np.testing.assert_allclose(ours.outcomes, theirs.outcomes)


@pytest.mark.parametrize("form", ["logit", "alternating_regression"])
def test_a_sparse_table_is_counted_like_a_dense_one(form):
    tree, rng = random_tree(form, 0, 8, kinds=[Kind.NUMBER]), np.random.default_rng(0)
    X = rng.choice([0, 0, 0, np.nan, *tree.splits.threshold], (300, 4))
    shard = Shard(tree.encode(X), rng.integers(2, size=300), rng.integers(4, size=300) / 2)
    shard = with_no_small_band(shard, tree)
    sparse = replace(shard, table=tree.encode(csr_array(shard.table.matrix)))
    assert_counted(profiled(tree, InMemory(sparse)), shard)


def test_a_moved_threshold_has_no_counts():
    X = np.arange(200.0)[:, None]
    tree = gt.ADTreeClassifier(1).fit(X, X[:, 0] > 80).tree_
    tree = profiled(tree, InMemory(Shard(tree.encode(X), (X[:, 0] > 80) * 1, np.ones(200))))
    assert marked_complete(tree).schema.columns[0].complete
    assert tree.profile.counts(tree.band_tables[0].banding).rows.tolist() == [81, 119, 0]
    moved = replace(tree, splits=replace(tree.splits, threshold=np.array([30.0])))
    assert moved.profile.counts(moved.band_tables[0].banding) is None
    assert moved.score_histogram is None
    assert replace(tree, values=tree.values * 2).score_histogram is None
