"""The self-test: the whole job on simulated data, set against values that are known beforehand."""
