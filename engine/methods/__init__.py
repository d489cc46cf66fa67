"""The method table and the fitters. A fitter turns a training set into plain parts."""
