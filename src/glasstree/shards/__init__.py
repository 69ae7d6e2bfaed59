"""The training rows, in parts that answer a learner's questions with sums and histograms."""
