"""Public names of `leaflab` that are defined in lower packages.

Lazy loading works only within a package. There is a module for each lower package, so that using one does not
import the others.
"""
